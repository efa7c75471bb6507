#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <system_error>

#include <boost/algorithm/string/predicate.hpp>

#include <vtx/core/error.hpp>
#include <vtx/data/video_files.hpp>
#include <vtx/io/lines.hpp>

namespace vtx {
namespace detail {

inline constexpr auto video_extensions = std::to_array<std::string_view>(
    {".mp4", ".avi", ".mkv",  ".mov", ".webm", ".m4v", ".mpg", ".mpeg", ".wmv", ".flv", ".3gp", ".3g2",
     ".ts",  ".mts", ".m2ts", ".ogv", ".mxf",  ".vob", ".asf", ".y4m",  ".gif", ".dv",  ".f4v", ".frames"});
inline constexpr auto picture_extensions =
    std::to_array<std::string_view>({".jpg", ".jpeg", ".png", ".webp"});

VTX_INLINE bool has_extension_among(std::string_view name, std::span<const std::string_view> extensions) {
  const std::size_t dot = name.rfind('.');
  return dot != std::string_view::npos && std::ranges::any_of(extensions, [&](std::string_view extension) {
           return boost::iequals(name.substr(dot), extension, std::locale::classic());
         });
}

// Each real folder is entered once, which ends cycles of links.
VTX_INLINE void collect_videos(const Path& folder, std::set<Path>& entered, std::vector<Path>& videos,
                               Problems& problems) {
  std::vector<std::filesystem::directory_entry> entries;
  problems.collect([&] { entries = list_folder(folder); });
  if (entries.empty() || !entered.insert(std::filesystem::canonical(folder)).second) return;
  for (const auto& entry : entries) {
    if (std::error_code broken_link; entry.is_directory(broken_link)) {
      collect_videos(entry.path(), entered, videos, problems);
    } else if (has_extension_among(entry.path().native(), video_extensions)) {
      videos.push_back(entry.path());
    }
  }
}

}  // namespace detail

VTX_INLINE std::vector<std::filesystem::directory_entry> list_folder(const Path& folder) {
  std::error_code failure;
  std::vector<std::filesystem::directory_entry> entries(std::filesystem::directory_iterator(folder, failure),
                                                        {});
  if (failure) throw Error("cannot read the folder {}: {}", folder.string(), failure.message());
  std::erase_if(entries, [](const auto& entry) { return entry.path().filename().native().starts_with('.'); });
  std::ranges::sort(entries);
  return entries;
}

VTX_INLINE std::vector<Path> find_videos(const Path& folder, Problems& problems) {
  std::set<Path> entered;
  std::vector<Path> videos;
  detail::collect_videos(folder, entered, videos, problems);
  return videos;
}

VTX_INLINE std::vector<Path> find_videos(const Path& folder) {
  Problems problems;
  std::vector<Path> videos = find_videos(folder, problems);
  if (!problems.empty()) throw Error("{}", problems.list().front());
  return videos;
}

VTX_INLINE bool names_media_file(std::string_view name) {
  return detail::has_extension_among(name, detail::video_extensions) ||
         detail::has_extension_among(name, detail::picture_extensions);
}

VTX_INLINE std::string clip_id(std::string_view name) {
  name = trim_blanks(name);
  // TGIF names each clip by its address.
  if (name.contains(".tumblr.com/")) name.remove_prefix(name.rfind('/') + 1);
  const std::size_t hash = name.find_last_not_of("0123456789");
  if (hash != std::string_view::npos && name[hash] == '#' && name.substr(0, hash).contains('.')) {
    name = name.substr(0, hash);
  }
  if (names_media_file(name)) name = name.substr(0, name.rfind('.'));
  std::string id(name);
  std::ranges::replace(id, '\\', '/');
  return id.starts_with("./") ? id.substr(2) : id;
}

}  // namespace vtx
