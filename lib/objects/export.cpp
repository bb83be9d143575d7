#include "objects/export.hpp"

#include <algorithm>
#include <set>

#include "io/hdf5_reader.hpp"

namespace sim::objects {

void export_csv(const std::filesystem::path& path, const std::string& time, io::TextSink& sink) {
  const io::Hdf5Reader file(path);
  std::vector<std::string> groups = file.names("/");
  std::erase_if(groups, [](const std::string& name) { return name == "time" || name == "step"; });
  std::set<std::string> fields;
  for (const std::string& group : groups) std::ranges::copy(file.names(group), std::inserter(fields, fields.end()));
  const std::vector<double> times = file.read("time");
  const io::Places frames = io::select_frames(times, time);

  // Formulas refer to all these names, so none needs quotes.
  sink.print("time,set,id,{}\n", fmt::join(fields, ","));
  for (const std::size_t frame : frames) {
    for (const std::string& group : groups) {
      std::vector<std::vector<double>> columns;
      for (const std::string& field : fields) {
        const std::string dataset = fmt::format("{}/{}", group, field);
        columns.push_back(file.has(dataset) ? file.read_rows(dataset, frame, 1) : std::vector<double>{});
      }
      const std::size_t count = std::ranges::max_element(columns, {}, &std::vector<double>::size)->size();
      const std::string start = fmt::format("{},{},", times[frame], group);
      sink.print_rows(count, [&](std::string& text, std::size_t id) {
        text.append(start).append(std::to_string(id));
        for (const std::vector<double>& column : columns)
          column.empty() ? text.push_back(',') : io::append_cell(text, column[id]);
      });
    }
  }
}

}  // namespace sim::objects
