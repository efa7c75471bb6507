#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include <vtx/metrics/bootstrap.hpp>
#include <vtx/metrics/score_table.hpp>

namespace vtx {

VTX_INLINE std::string_view caption_metric_name(std::string_view key) {
  using Name = std::pair<std::string_view, std::string_view>;
  // clang-format off
  static constexpr auto names = std::to_array<Name>({
      {"bleu1", "BLEU-1"}, {"bleu2", "BLEU-2"}, {"bleu3", "BLEU-3"}, {"bleu4", "BLEU-4"}, {"rouge_l", "ROUGE-L"},
      {"cider_d", "CIDEr-D"}, {"meteor_en", "METEOR (en)"}, {"meteor_id", "METEOR (id)"},
      {"meteor_independent", "METEOR (independent)"}, {"ter", "TER"}, {"spice", "SPICE"}, {"sts", "STS"},
      {"sts_max", "STS (best)"}, {"mbleu4", "mBLEU-4"}, {"div1", "Div-1"}, {"div2", "Div-2"},
      {"self_cider", "Self-CIDEr"}, {"embed_sim", "Similarity"}, {"embed_sim_max", "Similarity (best)"},
      {"clip_score", "CLIPScore"}, {"ref_clip_score", "RefCLIPScore"}, {"em_score", "EMScore"},
      {"em_score_ref", "EMScore (references)"}});
  // clang-format on
  const auto* found = std::ranges::find(names, key, &Name::first);
  return found == names.end() ? key : found->second;
}

VTX_INLINE JsonObject ScoreTable::json() const {
  JsonObject result = scores;
  for (const auto& missing : unavailable) result[missing.key()] = nullptr;
  result.insert({{"clips", clips},
                 {"reference_clips", reference_clips},
                 {"language", language},
                 {"tokenizer", tokenizer},
                 {"level", "corpus"},
                 {"scale", "pycocoevalcap (not times 100)"}});
  for (const auto& [key, part] :
       {std::pair("unavailable", &unavailable), std::pair("details", &details),
        std::pair("comparison", &comparison), std::pair("leave_one_out", &leave_one_out)}) {
    if (!part->empty()) result[key] = *part;
  }
  return result;
}

VTX_INLINE std::string ScoreTable::text() const {
  std::string out =
      std::format("Scored {} of the {} clips that have references. Language {}, {} tokeniser.\n", clips,
                  reference_clips, language, tokenizer);
  const auto start_row = [&](std::string_view key, const Json& score) {
    out += std::format("{:<21}{:>8.2f}", caption_metric_name(key), 100 * score.as_double());
  };
  if (const Json* count = details.if_contains("samples_per_clip")) {
    out += std::format("Diversity is of {} captions a clip.\n", count->to_number<int>());
  }
  if (const Json* towers = details.if_contains("towers")) {
    out += std::format("Towers: {}\n", boost::json::serialize(*towers));
  }
  if (!scores.empty()) out += "\nCorpus-level scores, times 100\n";
  if (!comparison.empty()) {
    out += std::format("{:>29}{:>10}{:>12}{:>20}{:>8}\n", "System", "Baseline", "Difference", "95% interval",
                       "p");
  }
  for (const auto& [key, score] : scores) {
    start_row(key, score);
    if (const Json* compared = comparison.if_contains(key)) {
      const auto paired = from_json<PairedDifference>(*compared, key);
      out +=
          std::format("{:>10.2f}{:>+12.2f}{:>20}{:>8.3f}", 100 * paired.baseline, 100 * paired.difference,
                      std::format("{:+.2f} to {:+.2f}", 100 * paired.low, 100 * paired.high), paired.p_value);
    }
    out += '\n';
  }
  for (const auto& [key, reason] : unavailable) {
    out += std::format("{:<21}unavailable: {}\n", caption_metric_name(key),
                       std::string_view(reason.as_string()));
  }
  if (leave_one_out.empty()) return out;

  const Json* system = leave_one_out.if_contains("system");
  out += std::format(
      "\nWith one reference held out: corpus-level scores, times 100, mean of {} rounds\n{:>29}{}\n",
      leave_one_out.at("rounds").as_array().size(), "Human", system != nullptr ? "    System" : "");
  for (const auto& [key, score] : leave_one_out.at("human").as_object()) {
    start_row(key, score);
    out += system != nullptr ? std::format("{:>10.2f}\n", 100 * system->at(key).as_double()) : "\n";
  }
  return out;
}

}  // namespace vtx
