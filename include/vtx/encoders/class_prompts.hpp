#pragma once

#include <span>
#include <string>
#include <vector>

namespace vtx {

/// A sentence for each of a classifier's labels, for a text tower to read. ImageNet's labels list synonyms,
/// as in "tench, Tinca tinca", of which it takes the first.
inline std::vector<std::string> class_prompts(std::span<const std::string> labels) {
  std::vector<std::string> prompts;
  for (const std::string& label : labels) prompts.push_back("a video of " + label.substr(0, label.find(',')));
  return prompts;
}

}  // namespace vtx
