#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <vtx/nn/encoded.hpp>
#include <vtx/search/database.hpp>
#include <vtx/search/file_stamp.hpp>
#include <vtx/search/index_model.hpp>

namespace vtx {

inline constexpr int index_format_version = 1;

struct IndexSettings {
  IndexModel model;
  double window_s = 10;  ///< 0 leaves every video whole
};

struct IndexedVideo {
  std::int64_t id = 0;
  Path path = {};  ///< Absolute. Empty once another video has replaced it, which hides it from searches.
  FileStamp stamp = {};
  std::int64_t folder_inode = 0;
  std::string content = {};  ///< Its content_fingerprint.
  double duration_s = 0;
  bool finished = false;     ///< Every window has been tried.
  std::string failure = {};  ///< Why it, or some window of it, cannot be read.
};

/// A window of a video. Its id is never given to another.
struct Moment {
  std::int64_t id = 0;
  double start_s = 0, end_s = 0;
  IndexedVideo video = {};
};

struct IndexTotals {
  std::int64_t videos = 0, windows = 0;
  double duration_s = 0;
};

/// A search index as it is stored (docs/search.md). One thread at a time may use it, and any number of
/// processes.
class IndexFile {
 public:
  /// Nothing if there is no file or an empty one. Throws for any other file that is no index, and leaves it
  /// as it is.
  static std::optional<IndexFile> find(const Path& path);
  static IndexFile open(const Path& path);
  /// Where `find` finds nothing.
  static IndexFile create(const Path& path, const IndexSettings& settings);

  const Path& path() const { return database_.path(); }
  IndexSettings settings() const;
  /// Changes when another connection writes.
  std::int64_t revision() const { return database_.integer("PRAGMA data_version"); }
  /// Lets `work` see one state of the index.
  void read(const std::function<void()>& work) const {
    database_.transaction(detail::Database::Access::read, work);
  }

  IndexTotals totals() const;
  std::vector<IndexedVideo> videos() const;
  std::vector<IndexedVideo> videos_with_content(const std::string& content) const;
  std::vector<double> window_starts_s(std::int64_t video) const;
  std::optional<Moment> moment(std::int64_t id) const;
  /// The first window of each video, by path.
  std::vector<Moment> openings(std::int64_t skipped, std::int64_t count) const;
  /// Gives `each` every window's id and `whole` vector, by ascending id.
  void scan(const std::function<void(std::int64_t, std::span<const float>)>& each) const;
  /// The two grains of the embeddings of at least one window.
  at::Tensor wholes(std::span<const std::int64_t> windows) const;
  Ragged parts(std::span<const std::int64_t> windows) const;

  /// The functions below belong inside `work`, whose changes are kept all or not at all.
  void write(const std::function<void()>& work) {
    database_.transaction(detail::Database::Access::write, work);
  }
  void save(const IndexSettings& settings);
  /// Adds the video and gives it an id, if that is 0; otherwise updates it. It replaces any other at its
  /// path.
  void save(IndexedVideo& video);
  /// `embedded` holds one clip. It may leave out the parts.
  void add_window(std::int64_t video, double start_s, double end_s, const Encoded& embedded);
  void copy_windows(std::int64_t from_video, std::int64_t to_video);
  void remove(std::int64_t video);

 private:
  explicit IndexFile(const Path& path) : database_(path) {}

  detail::Database database_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/index_file.ipp>
#endif
