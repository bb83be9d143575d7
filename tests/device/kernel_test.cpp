#include "core/files.hpp"
#include "support.hpp"

namespace sim {

TEST_CASE("a started kernel runs while the host goes on, and await waits for it") {
  // The kernel cannot end until the host, having returned from start(), opens the gate.
  const Program program{"test",
                        {},
                        R"(
struct Wait {
  struct Arguments { volatile int* gate; };
  using Numbers = double;
  template <class Block>
  static void run(const Block&, const Arguments& arguments, const Numbers&) {
    while (arguments.gate[0] == 0) {}
    arguments.gate[1] = 42;
  }
};)",
                        {{"wait", "Wait"}}};
  test::on_each_device([&](Device& device) {
    const Buffer shared = device.allocate_host(2 * sizeof(int));
    volatile int* gate = shared.data<int>();
    gate[0] = 0;
    gate[1] = 0;
    const Kernel kernel = device.kernel(program, "wait");
    kernel.start({{}, bytes_of(shared.data())});
    gate[0] = 1;
    kernel.await();
    const int answer = gate[1];
    CHECK(answer == 42);
  });
}

TEST_CASE("the cache returns only what was stored for this recipe, undamaged") {
  const TemporaryFolder folder;
  const KernelCache cache(folder.path());
  REQUIRE(cache.store("recipe", "gcc 12", "binary"));
  CHECK(cache.find("recipe", "gcc 12").value_or("") == "binary");
  CHECK(cache.find("recipe", std::nullopt).value_or("") == "binary");
  CHECK_FALSE(cache.find("recipe", "gcc 13").has_value());
  CHECK_FALSE(cache.find("other", std::nullopt).has_value());

  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    if (entry.is_regular_file()) std::filesystem::resize_file(entry, entry.file_size() - 1);
  }
  CHECK_FALSE(cache.find("recipe", "gcc 12").has_value());

  replace_file(folder.path() / "file", "");
  CHECK_FALSE(KernelCache(folder.path() / "file").store("recipe", "gcc 12", "binary"));
}

}  // namespace sim
