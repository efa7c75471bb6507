#include <algorithm>
#include <utility>

#include <vtx/core/error.hpp>
#include <vtx/data/split.hpp>
#include <vtx/io/csv.hpp>

namespace vtx {
namespace detail {

VTX_INLINE const ColumnNames& split_spellings(Split split) {
  static const std::array<ColumnNames, 3> spellings{
      {{"train", "training", "latih"},
       {"validation", "val", "valid", "validate", "dev", "validasi"},
       {"test", "testing", "uji"}}};
  return spellings.at(std::to_underlying(split));
}

}  // namespace detail

VTX_INLINE std::optional<Split> find_split(std::string_view name) {
  const std::string key = column_key(name);
  for (const Split split : all_splits) {
    if (std::ranges::count(detail::split_spellings(split), key) > 0) return split;
  }
  return std::nullopt;
}

VTX_INLINE Split parse_split(std::string_view name) {
  if (const auto split = find_split(name)) return *split;
  throw UsageError("the split must be train, validation or test, not \"{:.40}\"", name);
}

VTX_INLINE std::string_view name_of(Split split) { return detail::split_spellings(split).front(); }

}  // namespace vtx
