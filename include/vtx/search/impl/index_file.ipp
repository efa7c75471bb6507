#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include <ATen/ATen.h>

#include <vtx/search/index_file.hpp>

namespace vtx {
namespace detail {

inline constexpr std::string_view index_application_id = "vtxi";

// A search scans `windows` and looks up `parts`, so they are kept apart.
inline constexpr auto index_schema = std::to_array<std::string_view>({
    "CREATE TABLE settings (json TEXT NOT NULL) STRICT",
    R"(CREATE TABLE videos (
  id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, bytes INTEGER NOT NULL, modified_ns INTEGER NOT NULL,
  changed_ns INTEGER NOT NULL, folder_inode INTEGER NOT NULL, content TEXT NOT NULL, duration_s REAL NOT NULL,
  finished INTEGER NOT NULL, failure TEXT NOT NULL) STRICT)",
    "CREATE INDEX videos_by_content ON videos (content)",
    R"(CREATE TABLE windows (
  id INTEGER PRIMARY KEY AUTOINCREMENT, video INTEGER NOT NULL REFERENCES videos ON DELETE CASCADE,
  start_s REAL NOT NULL, end_s REAL NOT NULL, whole BLOB NOT NULL, UNIQUE (video, start_s)) STRICT)",
    R"(CREATE TABLE parts (
  id INTEGER PRIMARY KEY REFERENCES windows ON DELETE CASCADE, count INTEGER NOT NULL, vectors BLOB NOT NULL) STRICT)",
});

inline constexpr const char* indexed_video_columns =
    "videos.id, coalesce(path, ''), bytes, modified_ns, changed_ns, folder_inode, content, duration_s, "
    "finished, failure";

VTX_INLINE IndexedVideo read_indexed_video(const Database::Row& row) {
  const auto integer = [&](std::size_t column) { return row.get<std::int64_t>(column); };
  const auto text = [&](std::size_t column) { return std::string(row.get<std::string_view>(column)); };
  return {.id = integer(0),
          .path = text(1),
          .stamp = {integer(2), integer(3), integer(4)},
          .folder_inode = integer(5),
          .content = text(6),
          .duration_s = row.get<double>(7),
          .finished = integer(8) != 0,
          .failure = text(9)};
}

VTX_INLINE std::vector<IndexedVideo> select_videos(const Database& database, std::string_view clause,
                                                   std::initializer_list<Database::Value> parameters) {
  std::vector<IndexedVideo> videos;
  database.run(std::format("SELECT {} FROM videos {}", indexed_video_columns, clause), parameters,
               [&](const Database::Row& row) { videos.push_back(read_indexed_video(row)); });
  return videos;
}

VTX_INLINE std::vector<Moment> select_moments(const Database& database, std::string_view clause,
                                              std::initializer_list<Database::Value> parameters) {
  std::vector<Moment> moments;
  database.run(std::format("SELECT {}, windows.id, start_s, end_s FROM videos CROSS JOIN windows "
                           "ON video = videos.id WHERE path IS NOT NULL AND {}",
                           indexed_video_columns, clause),
               parameters, [&](const Database::Row& row) {
                 moments.push_back({row.get<std::int64_t>(10), row.get<double>(11), row.get<double>(12),
                                    read_indexed_video(row)});
               });
  return moments;
}

/// Appends `count` stored vectors to `values`. The first vector that is read sets `width`.
VTX_INLINE void append_stored_vectors(const Database::Row& row, std::size_t column, std::int64_t count,
                                      std::int64_t& width, std::vector<float>& values) {
  const auto blob = row.get<Database::Blob>(column);
  const std::int64_t stored = std::ssize(blob) / std::int64_t{sizeof(float)};
  const bool divides = count > 0 && count <= stored && blob.size() % (count * sizeof(float)) == 0;
  if (divides && width == 0) width = stored / count;
  if (!divides || stored / count != width)
    throw Error("{} is damaged: an embedding has the wrong size", row.file.string());
  values.resize(values.size() + stored);
  std::memcpy(&values[values.size() - stored], blob.data(), blob.size());
}

/// `sql` gives one window's vectors and their number.
VTX_INLINE Ragged select_vectors(const Database& database, std::string_view sql,
                                 std::span<const std::int64_t> windows) {
  const auto values = std::make_shared<std::vector<float>>();
  std::int64_t width = 0;
  Ragged all;
  for (const std::int64_t window : windows) {
    database.run(sql, {window}, [&](const Database::Row& row) {
      append_stored_vectors(row, 0, row.get<std::int64_t>(1), width, *values);
      all.offsets.push_back(std::ssize(*values) / width);
    });
    if (all.size() == 1) values->reserve(values->size() * windows.size());
  }
  if (all.size() != std::ssize(windows))
    throw Error("{} is damaged: a window has no embedding", database.path().string());
  return all.with(at::from_blob(values->data(), {all.offsets.back(), width}, [values](void*) {}));
}

}  // namespace detail

VTX_INLINE std::optional<IndexFile> IndexFile::find(const Path& path) {
  if (!std::filesystem::exists(path) || stamp_of(path).bytes == 0) return std::nullopt;
  // Before SQLite sees the file: it would recover another program's database, and overwrite a one-byte file.
  const MappedFile file(path);
  constexpr std::size_t id_offset = 68;
  if (!file.bytes().starts_with("SQLite format 3") || !file.bytes()
                                                           .substr(std::min(id_offset, file.bytes().size()))
                                                           .starts_with(detail::index_application_id)) {
    throw Error("{} is not a vtx index, and was left as it is; name another file with --index",
                path.string());
  }
  IndexFile index(path);
  const std::int64_t found = index.database_.integer("PRAGMA user_version");
  if (found == 0) return std::nullopt;  // its creation was interrupted, and is now undone
  if (found > index_format_version) {
    throw Error("{} has format version {}, and this vtx reads up to {}; upgrade vtx", path.string(), found,
                index_format_version);
  }
  return index;
}

VTX_INLINE IndexFile IndexFile::open(const Path& path) {
  auto index = find(path);
  if (!index)
    throw Error("there is no index at {}; make one with vtx index FOLDER, or name it with --index",
                path.string());
  return *std::move(index);
}

VTX_INLINE IndexFile IndexFile::create(const Path& path, const IndexSettings& settings) {
  std::filesystem::create_directories(std::filesystem::absolute(path).parent_path());
  IndexFile index(path);
  const detail::Database& database = index.database_;
  database.run("PRAGMA page_size = 16384");  // several vectors to a page
  std::int64_t id = 0;
  for (const char letter : detail::index_application_id) id = id * 256 + letter;
  index.write([&] {
    database.run(std::format("PRAGMA application_id = {}", id));
    database.run(std::format("PRAGMA user_version = {}", index_format_version));
    for (const std::string_view statement : detail::index_schema) database.run(statement);
    index.save(settings);
  });
  return index;
}

VTX_INLINE IndexSettings IndexFile::settings() const {
  Json json;
  database_.run("SELECT json FROM settings", {}, [&](const auto& row) {
    json = parse_json(row.template get<std::string_view>(0), path().string());
  });
  return from_json<IndexSettings>(json, "the settings in " + path().string());
}

VTX_INLINE IndexTotals IndexFile::totals() const {
  IndexTotals totals;
  database_.run(
      "SELECT count(*), coalesce(sum(windows), 0), total(duration_s) FROM "
      "(SELECT duration_s, (SELECT count(*) FROM windows WHERE video = videos.id) AS windows "
      "FROM videos WHERE path IS NOT NULL) WHERE windows > 0",
      {}, [&](const detail::Database::Row& row) {
        totals = {row.get<std::int64_t>(0), row.get<std::int64_t>(1), row.get<double>(2)};
      });
  return totals;
}

VTX_INLINE std::vector<IndexedVideo> IndexFile::videos() const {
  return detail::select_videos(database_, "", {});
}

VTX_INLINE std::vector<IndexedVideo> IndexFile::videos_with_content(const std::string& content) const {
  return detail::select_videos(database_, "WHERE content = ?", {content});
}

VTX_INLINE std::vector<double> IndexFile::window_starts_s(std::int64_t video) const {
  std::vector<double> starts_s;
  database_.run("SELECT start_s FROM windows WHERE video = ? ORDER BY start_s", {video},
                [&](const detail::Database::Row& row) { starts_s.push_back(row.get<double>(0)); });
  return starts_s;
}

VTX_INLINE std::optional<Moment> IndexFile::moment(std::int64_t id) const {
  auto found = detail::select_moments(
      database_, "windows.id = ?1 AND videos.id = (SELECT video FROM windows WHERE id = ?1)", {id});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

VTX_INLINE std::vector<Moment> IndexFile::openings(std::int64_t skipped, std::int64_t count) const {
  return detail::select_moments(
      database_,
      "start_s = (SELECT min(start_s) FROM windows WHERE video = videos.id) ORDER BY path LIMIT ? OFFSET ?",
      {count, skipped});
}

VTX_INLINE void IndexFile::scan(const std::function<void(std::int64_t, std::span<const float>)>& each) const {
  std::vector<float> whole;
  std::int64_t width = 0;
  database_.run(
      "SELECT id, whole FROM windows "
      "WHERE video NOT IN (SELECT id FROM videos WHERE path IS NULL) ORDER BY id",
      {}, [&](const detail::Database::Row& row) {
        whole.clear();
        detail::append_stored_vectors(row, 1, 1, width, whole);
        each(row.get<std::int64_t>(0), whole);
      });
}

VTX_INLINE at::Tensor IndexFile::wholes(std::span<const std::int64_t> windows) const {
  return detail::select_vectors(database_, "SELECT whole, 1 FROM windows WHERE id = ?", windows).rows;
}

VTX_INLINE Ragged IndexFile::parts(std::span<const std::int64_t> windows) const {
  return detail::select_vectors(database_, "SELECT vectors, count FROM parts WHERE id = ?", windows);
}

VTX_INLINE void IndexFile::save(const IndexSettings& settings) {
  database_.run("REPLACE INTO settings (rowid, json) VALUES (1, ?)", {format_json(to_json(settings))});
}

VTX_INLINE void IndexFile::save(IndexedVideo& video) {
  database_.run("UPDATE videos SET path = NULL WHERE path = ? AND id != ?", {video.path.native(), video.id});
  video.id = database_.integer(
      "INSERT INTO videos VALUES (nullif(?1, 0), ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) "
      "ON CONFLICT (id) DO UPDATE SET "
      "(path, bytes, modified_ns, changed_ns, folder_inode, content, duration_s, finished, failure) = "
      "(?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) RETURNING id",
      {video.id, video.path.native(), video.stamp.bytes, video.stamp.modified_ns, video.stamp.changed_ns,
       video.folder_inode, video.content, video.duration_s, std::int64_t{video.finished}, video.failure});
}

VTX_INLINE void IndexFile::add_window(std::int64_t video, double start_s, double end_s,
                                      const Encoded& embedded) {
  const auto on_host = [](const at::Tensor& values) { return values.to(at::kCPU, at::kFloat).contiguous(); };
  const auto blob = [](const at::Tensor& values) {
    return std::as_bytes(std::span(values.const_data_ptr<float>(), values.numel()));
  };
  const std::int64_t id =
      database_.integer("INSERT INTO windows (video, start_s, end_s, whole) VALUES (?, ?, ?, ?) RETURNING id",
                        {video, start_s, end_s, blob(on_host(embedded.whole))});
  if (embedded.size() == 0) return;
  database_.run("INSERT INTO parts VALUES (?, ?, ?)",
                {id, embedded.parts.length(0), blob(on_host(embedded.parts.rows))});
}

VTX_INLINE void IndexFile::copy_windows(std::int64_t from_video, std::int64_t to_video) {
  database_.run(
      "INSERT INTO windows (video, start_s, end_s, whole) SELECT ?2, start_s, end_s, whole FROM windows "
      "WHERE video = ?1",
      {from_video, to_video});
  database_.run(
      "INSERT INTO parts SELECT copy.id, count, vectors "
      "FROM windows AS copy JOIN windows AS original USING (start_s) "
      "JOIN parts ON parts.id = original.id WHERE original.video = ?1 AND copy.video = ?2",
      {from_video, to_video});
}

VTX_INLINE void IndexFile::remove(std::int64_t video) {
  database_.run("DELETE FROM videos WHERE id = ?", {video});
}

}  // namespace vtx
