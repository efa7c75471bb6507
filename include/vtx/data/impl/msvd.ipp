#include <algorithm>
#include <charconv>
#include <ranges>

#include <vtx/data/msvd.hpp>
#include <vtx/data/msvd_ids.hpp>
#include <vtx/io/lines.hpp>

namespace vtx::msvd {

VTX_INLINE const std::vector<std::string_view>& ids() {
  static const auto all = [] {
    std::vector<std::string_view> found;
    for (std::string_view rest = detail::msvd_id_text; !rest.empty();) {
      for (const auto id : std::views::split(take_line(rest), ' ')) found.emplace_back(id.begin(), id.end());
    }
    return found;
  }();
  return all;
}

VTX_INLINE std::optional<Split> split_of(std::string_view id) {
  const auto found = std::ranges::lower_bound(ids(), id);  // the standard split follows the alphabet
  if (found == ids().end() || *found != id) return std::nullopt;
  const auto index = found - ids().begin();
  return index < 1200 ? Split::train : index < 1300 ? Split::validation : Split::test;
}

VTX_INLINE std::string resolve_alias(std::string_view name) {
  std::size_t number = 0;
  const char* last = name.data() + name.size();
  const bool is_alias = name.starts_with("vid") &&
                        std::from_chars(name.data() + 3, last, number).ptr == last && number >= 1 &&
                        number <= ids().size();
  return std::string(is_alias ? ids()[number - 1] : name);
}

}  // namespace vtx::msvd
