#include "ensemble/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "ensemble/archive.hpp"
#include "ensemble/kernels/orbit.hpp"
#include "io/csv_writer.hpp"

namespace sim::ensemble {
namespace {

using io::find_in_ranges;
using io::Places;

Places select_bodies(const Archive& archive, std::vector<std::string> wanted) {
  const std::vector<std::string>& names = archive.body_names;
  for (std::string& body : wanted) {
    if (const auto found = std::ranges::find(names, body); found != names.end()) {
      body = std::to_string(found - names.begin());
    } else if (body.find_first_not_of("0123456789.") != std::string::npos) {
      throw InputError(fmt::format("--body {}: there is no such body. {}", body, suggest(body, names)));
    }
  }
  std::vector<double> numbers(names.size());
  std::ranges::iota(numbers, 0);
  return find_in_ranges(numbers, wanted, "--body");
}

bool is_absent(const Archive::Body& body) { return std::isnan(body.motion.position.x); }

// Each body's motion in the frame, and the mass that its elements are about. In Jacobi's frame, a body is relative to
// the barycentre of those before it, and the first is the barycentre of all.
std::vector<Orbit<double>> in_frame(const std::vector<Archive::Body>& bodies, const std::string& frame, double g) {
  std::vector<Orbit<double>> orbits;
  Motion<double> centre = bodies[0].motion;
  double total = 0;
  for (const Archive::Body& body : bodies) {
    total += body.mass;
    orbits.push_back({body.motion - centre, g * total});
    if (body.mass > 0) centre = add_scaled(centre, body.mass / total, body.motion - centre);
  }
  orbits[0].motion = centre;
  for (std::size_t i = 0; i < bodies.size(); ++i) {
    if (frame == "inertial") orbits[i].motion = bodies[i].motion;
    if (frame == "star") orbits[i] = {bodies[i].motion - bodies[0].motion, g * (bodies[0].mass + bodies[i].mass)};
    if (frame == "barycentre") orbits[i] = {bodies[i].motion - centre, g * total};
  }
  return orbits;
}

class Exporter {
 public:
  Exporter(const std::filesystem::path& file, bool as_swarm, const std::string& time, const Selection& selection)
      : archive_(file),
        is_swarm_(as_swarm),
        elements_(selection.elements),
        frame_(!selection.frame.empty() ? selection.frame
               : elements_              ? "star"
                                        : "inertial"),
        frames_(io::select_frames(archive_.times, time)),
        systems_(find_in_ranges(archive_.ids, selection.systems, "--system")),
        bodies_(select_bodies(archive_, selection.bodies)) {
    if (elements_ && frame_ == "inertial")
      throw InputError("--elements needs a centre: use --frame star, barycentre or jacobi");
    if (elements_) std::erase(bodies_, 0);
    if (bodies_.empty()) throw InputError("--elements: the star has none. Name another body.");
    if (is_swarm_ && (elements_ || frames_.size() > 1))
      throw InputError("Swarm-NG's format holds positions and velocities at one time. Use --format csv.");
  }

  void run(io::TextSink& sink) const {
    sink.print("{}", header());
    for (const std::size_t number : frames_) {
      const Archive::Frame frame(archive_, number);
      for (const std::size_t system : systems_) {
        std::string text;
        is_swarm_ ? add_swarm_system(text, frame, system) : add_csv_rows(text, frame, system);
        sink.print("{}", text);
      }
    }
  }

 private:
  [[nodiscard]] std::string header() const {
    if (!is_swarm_) {
      return fmt::format("system,mass,{},name,radius,time\n",
                         elements_ ? "a,e,inc,node,arg_peri,mean_anomaly" : "x,y,z,vx,vy,vz");
    }
    return fmt::format("SwarmDataFile 2\n{} {} {} {}\n", bodies_.size(), systems_.size(),
                       archive_.attributes.for_system, archive_.attributes.for_body + 1);
  }

  void add_csv_rows(std::string& text, const Archive::Frame& frame, std::size_t system) const {
    const std::vector<Archive::Body> bodies = frame.bodies(system);
    const std::vector<Orbit<double>> orbits = in_frame(bodies, frame_, archive_.g);
    for (const std::size_t i : bodies_) {
      if (is_absent(bodies[i])) continue;
      const Orbit<double>& orbit = orbits[i];
      const auto& [x, v] = orbit.motion;
      text += fmt::to_string(archive_.ids[system]);
      io::append_cell(text, bodies[i].mass);
      const std::array values = elements_ ? std::array{orbit.a(),    orbit.e(),        orbit.inc(),
                                                       orbit.node(), orbit.arg_peri(), orbit.mean_anomaly()}
                                          : std::array{x.x, x.y, x.z, v.x, v.y, v.z};
      for (const double value : values) io::append_cell(text, value);
      text += fmt::format(",{},{},{}\n", io::csv_cell(archive_.body_names[i]), bodies[i].radius, frame.time(system));
    }
  }

  // That format has G = 1, so G goes into the masses.
  void add_swarm_system(std::string& text, const Archive::Frame& frame, std::size_t system) const {
    const std::vector<Archive::Body> bodies = frame.bodies(system);
    const std::vector<Orbit<double>> orbits = in_frame(bodies, frame_, archive_.g);
    const auto& [for_system, for_body, values] = archive_.attributes;
    const std::span own = std::span(values).subspan(system * (for_system + bodies.size() * for_body));
    const int state = frame.has_stopped(system) ? -1 : frames_[0] + 1 == archive_.times.size() ? 1 : 0;
    text += fmt::format("\n{} {} {}\n{}\n", archive_.ids[system], frame.time(system), state,
                        fmt::join(own.first(for_system), " "));
    for (const std::size_t i : bodies_) {
      const auto& [x, v] = orbits[i].motion;
      text += fmt::format("\t{}\n\t{} {} {}\n\t{} {} {}\n\t{} {}\n", archive_.g * bodies[i].mass, x.x, x.y, x.z, v.x,
                          v.y, v.z, bodies[i].radius, fmt::join(own.subspan(for_system + i * for_body, for_body), " "));
    }
  }

  Archive archive_;
  bool is_swarm_;
  bool elements_;
  std::string frame_;
  Places frames_;
  Places systems_;
  Places bodies_;
};

}  // namespace

void export_snapshots(const std::filesystem::path& file, bool as_swarm, const std::string& time,
                      const Selection& selection, io::TextSink& sink) {
  Exporter(file, as_swarm, time, selection).run(sink);
}

}  // namespace sim::ensemble
