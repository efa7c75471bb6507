// What VSLAN's two rewards pay for a true English caption, and for the same words made false.
//
//   ./run vslan_contradictions --data DIR
//
// A training clip's first caption that starts with "a man is" is taken out of its references and changed.
#include <algorithm>
#include <iostream>
#include <map>

#include <vtx/core/command_line.hpp>
#include <vtx/data/dataset.hpp>
#include <vtx/models/captioner.hpp>
#include <vtx/report/table.hpp>
#include <vtx/train/entailment_reward.hpp>
using namespace vtx;

static void compare_rewards(Arguments arguments) {
  DatasetOptions data{.language = "en", .needs_videos = false};
  std::string model(EntailmentReward::checkpoint);
  std::size_t count = 20;
  RuntimeOptions runtime;
  CommandLine line("vslan_contradictions --data DIR", "Rewards true captions and their contradictions.");
  line.required("data", data.folder, "Dataset folder, with English captions")
      .option("model", model, "The inference model")
      .option("count", count, "At most so many clips");
  runtime.add_to(line);
  line.parse(arguments);
  Problems problems;
  CaptionLists references = caption_lists(load_dataset(data, problems)[Split::train]);
  problems.throw_if_any(data.folder.string());

  static constexpr std::string_view start = "a man is ";
  std::map<std::size_t, std::string> endings;
  for (std::size_t clip = 0; clip < references.size() && endings.size() < count; ++clip) {
    auto& own = references[clip];
    const auto found = std::ranges::find_if(own, [](const auto& text) { return text.starts_with(start); });
    if (found == own.end() || std::ssize(own) == std::ranges::count(own, *found)) continue;
    endings[clip] = found->substr(start.size());
    std::erase(own, std::string(*found));  // a copy, since erasing moves the original
  }
  if (endings.empty()) throw Error("no clip has both a caption that starts with '{}' and another", start);

  const CiderDReward plain(references);
  const EntailmentReward corrected(references, model, runtime.start());
  const auto mean = [&](double sum) { return std::format("{:.2f}", sum / std::ssize(endings)); };
  Table table{std::format("Mean rewards of {} captions", endings.size()),
              {"Caption", "CIDEr-D", "With entailment", "Entailed"}};
  for (const std::string opening : {"a man is ", "a man is not ", "a woman is "}) {
    double before = 0, after = 0;
    for (const auto& [clip, ending] : endings) {
      before += plain(clip, opening + ending);
      after += corrected(clip, opening + ending);
    }
    const double entailed = (after - before) / EntailmentReward::bonus;
    table.rows.push_back({opening + "...", mean(before), mean(after), std::format("{:.0f}", entailed)});
  }
  std::cout << format_table(table);
}

int main(int argc, char** argv) { return run_main(argc, argv, compare_rewards); }
