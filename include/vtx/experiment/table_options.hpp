#pragma once

#include <string>
#include <vector>

#include <vtx/io/files.hpp>

namespace vtx {

struct TableOptions {
  std::string title;
  /// The Dataset::name on which the rows' published figures were measured.
  std::string published_on = "MSVD-Indonesian";
  /// Writes a dataset into a folder, for when --data is not given.
  Path (*default_data)(const Path&) = nullptr;
  /// How many of each row's test queries or clips to show with the model's answers.
  int examples = 0;
  /// The default of --seeds.
  int seeds = 1;
  /// The keys of the metrics to print, in order; by default all. The JSON has all of them anyway.
  std::vector<std::string> columns = {};
};

}  // namespace vtx
