#include "particles/bulk.hpp"

#include <fmt/core.h>

#include "particles/kernels/bulk.hpp"

namespace sim::particles {
namespace {

Program turnover_program(const State& state) {
  Program program{"turnover",
                  {"particles/kernels/bulk.hpp", "particles/kernels/population.hpp", "particles/kernels/rewiring.hpp",
                   "particles/kernels/sort.hpp"}};
  const auto add = [&](std::initializer_list<const char*> names, const std::string& parameters) {
    for (const char* name : names)
      program.entries.push_back({name, fmt::format("particles::ForEach<particles::{}{}>", name, parameters)});
  };
  add({"SumRuns", "SpreadRuns", "CopyItems", "FlagLastingTerms", "PruneLinks", "CloseUpTerms", "RenumberMembers",
       "CountLinks", "StartLinks", "FillLinks", "OrderLinks", "CountExclusions", "FillExclusions", "FlagCouples",
       "JoinCouples"},
      "");
  add({"FlagSurvivors", "CloseRanks", "FlagMothers", "Divide"}, "<" + state.real_name() + ">");
  if (!state.is_split) return program;
  program.headers.emplace_back("particles/kernels/roaming.hpp");
  add({"Collect", "Renumber", "IssueTickets", "QueueByRank", "Weigh", "Enrol", "LocateTerms", "FindMembers",
       "GroupTerms", "SeatTerms"},
      "");
  program.entries.push_back({"CarryWords", "particles::Carry<int>"});
  program.entries.push_back({"CarryRecords", "particles::Carry<particles::Record<int>>"});
  add({"CountLaps"}, "<" + state.real_name() + ">");
  return program;
}

}  // namespace

void Chores::load() {
  for (const Program::Entry& entry : program_.entries) kernels_[entry.name] = device_.kernel(program_, entry.name);
}

Bulk::Bulk(const State& state) : chores(state.device, turnover_program(state)), device_(state.device) {}

void Bulk::resize(Buffer& buffer, std::size_t bytes) {
  if (buffer.size() == bytes) return;
  Buffer resized = device_.allocate(bytes);
  constexpr std::size_t piece = std::size_t{1} << 32;
  for (std::size_t done = 0, kept = std::min(bytes, buffer.size()); done < kept; done += piece)
    copy(resized.data() + done, buffer.data() + done, static_cast<int>(std::min(piece, kept - done) / 4), 4);
  // What is queued may still use the old one.
  device_.await();
  buffer = std::move(resized);
}

void Bulk::reserve(Buffer& buffer, std::size_t bytes) {
  if (buffer.size() < bytes || buffer.size() == 0) resize(buffer, round_up<std::size_t>(bytes + bytes / 2 + 1, 256));
}

void Bulk::copy(void* to, const void* from, int count, std::size_t item_bytes, const UInt64* places) {
  chores.queue("CopyItems", count,
               CopyArguments{static_cast<int*>(to), static_cast<const int*>(from), places, count,
                             static_cast<int>(item_bytes / sizeof(int))});
}

void Bulk::move(void* to, const void* from, int count, std::size_t item_bytes, const UInt64* places, int kept) {
  reserve(scratch_, kept * item_bytes);
  copy(scratch_.data(), from, count, item_bytes, places);
  copy(to, scratch_.data(), kept, item_bytes);
}

void Bulk::carry(const Picked& to, const Picked& from, int count, int words) {
  const auto is_aligned = [](const Strided& rows) {
    return rows.stride % 4 == 0 && reinterpret_cast<std::uintptr_t>(rows.words) % sizeof(Record<int>) == 0;
  };
  chores.queue(words % 4 == 0 && is_aligned(to.rows) && is_aligned(from.rows) ? "CarryRecords" : "CarryWords", count,
               CarryArguments{to, from, count, words});
}

std::vector<Mark> Bulk::collect(Strided ids, Strided kinds, Strided flags, int unflagged, int count) {
  reserve(scratch_, (count + std::size_t{1}) * sizeof(Mark));
  int* found = scratch_.data<int>();
  Mark* marks = scratch_.data<Mark>() + 1;
  copy(found, nullptr, 1, sizeof(int));
  chores.queue("Collect", count, CollectArguments{ids, kinds, flags, marks, found, unflagged, count});
  std::vector<Mark> all = download_values<Mark>(device_, marks, download_values<int>(device_, found, 1).front());
  std::ranges::sort(all, {}, &Mark::id);
  return all;
}

void Bulk::renumber(Strided ids, int count, const std::vector<int>& gone) {
  if (gone.empty()) return;
  reserve(scratch_, gone.size() * sizeof(int));
  device_.upload(scratch_.data(), std::as_bytes(std::span(gone)));
  chores.queue("Renumber", count, RenumberArguments{ids, {scratch_.data<int>(), static_cast<int>(gone.size())}, count});
}

UInt64* Bulk::tallies(Buffer& buffer, int count) {
  reserve(buffer, (count + std::size_t{1}) * sizeof(UInt64));
  return buffer.data<UInt64>();
}

void Bulk::accumulate(UInt64* tallies, int count) {
  using Group = Array<UInt64, group_levels>;
  const int runs = divide_up(count + 1, prefix_fan);
  const int groups = divide_up(runs, prefix_fan);
  reserve(runs_, runs * sizeof(UInt64));
  reserve(groups_, groups * sizeof(Group));
  const PrefixArguments sum{tallies,
                            runs_.data<UInt64>(),
                            groups_.data<Group>(),
                            spent_groups_.data<Group>(),
                            count + 1,
                            std::exchange(spent_count_, groups)};
  for (const char* pass : {"SumRuns", "SpreadRuns"}) chores.queue(pass, runs, sum);
  std::swap(groups_, spent_groups_);
}

Int64 Bulk::total(const UInt64* sums, int count) { return download_values<Int64>(device_, sums + count, 1).front(); }

}  // namespace sim::particles
