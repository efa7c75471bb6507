#include <vector>

#include <boost/algorithm/string/join.hpp>

#include <vtx/analysis/edit_rate.hpp>
#include <vtx/analysis/post_editing.hpp>
#include <vtx/core/parallel.hpp>
#include <vtx/metrics/ter.hpp>

namespace vtx {

VTX_INLINE EditRate edit_rate(std::span<const Caption> machine, std::span<const Caption> edited,
                              Words (*split)(std::string_view)) {
  check_parallel(machine, edited);
  const auto words = [&](const Caption& caption) {
    WordIds ids = ter_words(boost::join(split(caption.text), " "));
    if (ids.size() > max_scored_words) {
      throw Error("a caption of {} has {} words, over TER's limit of {}", caption.id, ids.size(),
                  max_scored_words);
    }
    return ids;
  };
  std::vector<EditRate> pairs(machine.size());
  parallel_for(pairs.size(), [&](std::size_t at) {
    const WordIds before = words(machine[at]), after = words(edited[at]);
    pairs[at] = {.edits = static_cast<std::size_t>(ter_edits(before, after)),
                 .machine_words = before.size(),
                 .edited_words = after.size()};
  });
  EditRate total;
  double changed = 0;
  for (const EditRate& pair : pairs) {
    total.edits += pair.edits;
    total.machine_words += pair.machine_words;
    total.edited_words += pair.edited_words;
    if (pair.edits > 0) ++changed;
  }
  if (total.edited_words == 0) throw Error("the post-edits have no words");
  total.ter = static_cast<double>(total.edits) / static_cast<double>(total.edited_words);
  total.changed_percent = 100 * changed / static_cast<double>(pairs.size());
  return total;
}

}  // namespace vtx
