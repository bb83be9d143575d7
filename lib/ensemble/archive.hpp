#pragma once

#include "ensemble/population.hpp"
#include "io/hdf5_reader.hpp"

namespace sim::ensemble {

// An ensemble.h5, read back.
class Archive {
 public:
  struct Body {
    double mass;
    double radius;
    Motion<double> motion;  // NaN if it is absent
  };

  class Frame {
   public:
    Frame(const Archive& archive, std::size_t number);

    [[nodiscard]] double time(std::size_t system) const { return times_[system]; }
    [[nodiscard]] bool has_stopped(std::size_t system) const { return statuses_[system] != cause::none; }
    [[nodiscard]] std::vector<Body> bodies(std::size_t system) const;

   private:
    std::vector<double> times_, statuses_, masses_, radii_, positions_, velocities_;
  };

  explicit Archive(const std::filesystem::path& path);

  double g;
  std::vector<std::string> body_names;
  std::vector<double> times;
  std::vector<double> ids;
  Attributes attributes;

 private:
  io::Hdf5Reader file_;
};

}  // namespace sim::ensemble
