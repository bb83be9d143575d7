#include "device/field.hpp"

#include <fmt/core.h>

#include "support.hpp"

namespace sim {
namespace {

// Adds `amount` to each element of a range, plus its neighbour at `shift` in a second field if there is one.
Program adding(const std::string& type) {
  return {"test",
          {"device/kernels/field.hpp"},
          fmt::format(R"(
struct Add {{
  struct Arguments {{ FieldView field; FieldView other; FieldRange range; Cell shift; int amount; }};
  using Numbers = double;
  template <class Block>
  static void run(const Block& block, const Arguments& a, const Numbers&) {{
    for_each_element(block, a.range, [&](const Cell& cell, int f) {{
      FieldAccessor<{0}>(a.field, cell).get(f) += a.amount + (a.other.origin ? FieldAccessor<{0}>(a.other, cell).neighbour(a.shift, f) : 0);
    }});
  }}
}};)",
                      type),
          {{"add", "Add", most_threads}}};
}

struct Add {
  FieldView field;
  FieldView other;
  FieldRange range;
  Cell shift;
  int amount;
};

template <class T>
T read(Device& device, const Field& field, const Cell& cell, int component) {
  return test::download<T>(device, &FieldAccessor<T>(field.view(), cell).get(component), 1)[0];
}

bool contains(const FieldRange& range, const Cell& cell, int component) {
  bool inside = component >= range.first_component && component < range.first_component + range.components;
  for (int axis = 0; axis < 3; ++axis)
    inside &= cell[axis] >= range.first[axis] && cell[axis] < range.first[axis] + range.extent[axis];
  return inside;
}

// How many elements, ghosts included, differ from what `expected` gives.
int count_wrong(Device& device, const Field& field, const std::function<int(const Cell&, int)>& expected) {
  const FieldRange all = field.shape().with_ghosts();
  int wrong = 0;
  for (int i = 0; i < all.count(); ++i) {
    const int cell_number = i / all.components;
    const Cell cell{all.first[0] + cell_number % all.extent[0],
                    all.first[1] + cell_number / all.extent[0] % all.extent[1],
                    all.first[2] + cell_number / all.extent[0] / all.extent[1]};
    wrong += read<int>(device, field, cell, i % all.components) == expected(cell, i % all.components) ? 0 : 1;
  }
  return wrong;
}

}  // namespace

TEST_CASE("each scheme visits its sub-box once, with any launch shape") {
  struct Case {
    Layout layout;
    Cell extent;
    int components;
    Scheme scheme;
  };
  const std::vector<Case> cases{{Layout::fzyx, {5, 3, 2}, 2, Scheme::fzyx}, {Layout::fzyx, {1, 3, 2}, 2, Scheme::fzy},
                                {Layout::fzyx, {1, 1, 4}, 2, Scheme::fz},   {Layout::fzyx, {1, 1, 1}, 2, Scheme::f},
                                {Layout::zyxf, {5, 3, 2}, 2, Scheme::zyxf}, {Layout::zyxf, {5, 3, 2}, 1, Scheme::zyx},
                                {Layout::zyxf, {1, 3, 2}, 1, Scheme::zy},   {Layout::zyxf, {1, 1, 4}, 1, Scheme::z}};
  test::on_each_device([&](Device& device) {
    const Kernel add = device.kernel(adding("int"), "add");
    for (const Case& row : cases) {
      const Field field(device, {.size = {7, 4, 3}, .components = 3, .ghosts = {1, 2, 1}, .layout = row.layout});
      const FieldRange range = field.shape().range({2, -2, -1}, row.extent, 1, row.components);
      CHECK(range.scheme == row.scheme);
      for (const LaunchShape shape : {LaunchShape{1, 1}, {3, 7}, {2, 1024}})
        add.run({shape, bytes_of(Add{field.view(), {}, range, {}, 1})});
      CHECK(count_wrong(device, field, [&](const Cell& cell, int f) { return contains(range, cell, f) ? 3 : 0; }) == 0);
    }
  });
}

TEST_CASE("neighbours reach into ghost layers, across layouts") {
  test::on_each_device([](Device& device) {
    const Kernel add = device.kernel(adding("int"), "add");
    const Field source(device, {.size = {4, 3, 2}, .components = 2, .ghosts = {1, 1, 1}, .layout = Layout::zyxf});
    const Field sum(device, {.size = {4, 3, 2}, .components = 2});
    add.start({{}, bytes_of(Add{source.view(), {}, source.shape().range({-1, 3, 1}, {1, 1, 1}, 1, 1), {}, 40})});
    add.start({{2, 5}, bytes_of(Add{sum.view(), source.view(), sum.shape().interior(), {-1, 1, 0}, 2})});
    add.await();
    CHECK(count_wrong(device, sum, [](const Cell& cell, int f) {
            return cell[0] == 0 && cell[1] == 2 && cell[2] == 1 && f == 1 ? 42 : 2;
          }) == 0);
    CHECK_THROWS_AS(std::ignore = sum.shape().range({-1, 0, 0}, {2, 1, 1}, 0, 1), std::out_of_range);
  });
}

TEST_CASE("rows are aligned in both layouts") {
  test::on_each_device([](Device& device) {
    for (const Layout layout : {Layout::fzyx, Layout::zyxf}) {
      const Field field(device, {.size = {37, 5, 3}, .components = 3, .ghosts = {2, 2, 2}, .layout = layout});
      const int* row = &FieldAccessor<int>(field.view(), {0, -1, 3}).get(layout == Layout::fzyx ? 2 : 0);
      CHECK(reinterpret_cast<std::uintptr_t>(row) % 128 == 0);
    }
  });
}

TEST_CASE("indices hold past 2^32 elements") {
  test::on_each_device([](Device& device) {
    const FieldShape shape{.size = {2048, 2048, 1030}, .element_bytes = 1};
    if (device.free_memory() < 2 * shape.bytes()) {
      MESSAGE("skipped: too little memory");
      return;
    }
    const Field field(device, shape);
    const Cell last{2047, 2047, 1029};
    REQUIRE(field.view().offset(last) > Int64{1} << 32);
    device.kernel(adding("UInt8"), "add")
        .run({device.shape_for(shape.interior().count()), bytes_of(Add{field.view(), {}, shape.interior(), {}, 7})});
    for (const Cell& cell : {last, Cell{0, 0, 0}, Cell{2047, 2047, 5}, Cell{0, 0, 1024}})
      CHECK(read<UInt8>(device, field, cell, 0) == 7);
  });
}

}  // namespace sim
