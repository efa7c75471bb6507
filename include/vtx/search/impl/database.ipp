#include <map>
#include <string>
#include <utility>
#include <vector>

#include <boost/scope/scope_exit.hpp>
#ifdef VTX_WITH_SQLITE
#include <sqlite3.h>
#endif

#include <vtx/core/error.hpp>
#include <vtx/search/database.hpp>

namespace vtx::detail {

#ifdef VTX_WITH_SQLITE

struct Database::Connection {
  sqlite3* handle = nullptr;
  std::map<std::string, sqlite3_stmt*, std::less<>> statements;

  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    for (const auto& [sql, statement] : statements) sqlite3_finalize(statement);
    sqlite3_close(handle);
  }

  void check(int status, const Path& path) const {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    throw Error("cannot use {}: {}{}", path.string(), sqlite3_errmsg(handle),
                status == SQLITE_CORRUPT ? "; restore it from a copy, or delete it and index again" : "");
  }
};

struct SqlBinder {
  sqlite3_stmt* statement;
  int place = 0;

  int operator()(std::monostate) { return sqlite3_bind_null(statement, ++place); }
  int operator()(std::int64_t value) { return sqlite3_bind_int64(statement, ++place, value); }
  int operator()(double value) { return sqlite3_bind_double(statement, ++place, value); }
  int operator()(std::string_view text) {
    return sqlite3_bind_text64(statement, ++place, text.empty() ? "" : text.data(), text.size(),
                               SQLITE_STATIC, SQLITE_UTF8);
  }
  int operator()(Database::Blob blob) {
    return sqlite3_bind_blob64(statement, ++place, blob.data(), blob.size(), SQLITE_STATIC);
  }
};

VTX_INLINE Database::Value sql_column(sqlite3_stmt* statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(statement, column)};
  if (type == SQLITE_FLOAT) return sqlite3_column_double(statement, column);
  const void* bytes = sqlite3_column_blob(statement, column);
  const std::size_t size = sqlite3_column_bytes(statement, column);
  if (type == SQLITE_TEXT) return std::string_view(static_cast<const char*>(bytes), size);
  return Database::Blob(static_cast<const std::byte*>(bytes), size);
}

VTX_INLINE Database::Database(Path path)
    : path_(std::move(path)), connection_(std::make_shared<Connection>()) {
  // Readers ask for write access too, to undo what a killed writer left half done; a read-only file still
  // opens. An absolute name is never taken for a URI or ":memory:".
  connection_->check(
      sqlite3_open_v2(std::filesystem::absolute(path_).c_str(), &connection_->handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr),
      path_);
  constexpr int longest_wait_ms = 120'000;
  sqlite3_busy_timeout(connection_->handle, longest_wait_ms);
  run("PRAGMA trusted_schema = OFF");
  run("PRAGMA foreign_keys = ON");
}

VTX_INLINE void Database::run(std::string_view sql, std::initializer_list<Value> parameters,
                              const std::function<void(const Row&)>& each) const {
  auto prepared = connection_->statements.find(sql);
  if (prepared == connection_->statements.end()) {
    sqlite3_stmt* fresh = nullptr;
    connection_->check(
        sqlite3_prepare_v2(connection_->handle, sql.data(), static_cast<int>(sql.size()), &fresh, nullptr),
        path_);
    prepared = connection_->statements.emplace(sql, fresh).first;
  }
  sqlite3_stmt* statement = prepared->second;
  const boost::scope::scope_exit reset([statement] { sqlite3_reset(statement); });
  SqlBinder binder{statement};
  for (const Value& parameter : parameters) connection_->check(std::visit(binder, parameter), path_);

  std::vector<Value> values(sqlite3_column_count(statement));
  int status = 0;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    for (int column = 0; column < std::ssize(values); ++column)
      values[column] = sql_column(statement, column);
    if (each) each({values, path_});
  }
  connection_->check(status, path_);
}

VTX_INLINE void Database::transaction(Access access, const std::function<void()>& work) const {
  run(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
  const boost::scope::scope_exit undo([handle = connection_->handle] {
    if (sqlite3_get_autocommit(handle) == 0) sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  });
  work();
  run("COMMIT");
}

#else

VTX_INLINE Database::Database(Path) { throw_missing_component("SQLITE", "The search index"); }

VTX_INLINE void Database::run(std::string_view, std::initializer_list<Value>,
                              const std::function<void(const Row&)>&) const {}

VTX_INLINE void Database::transaction(Access, const std::function<void()>&) const {}

#endif

VTX_INLINE std::int64_t Database::integer(std::string_view sql,
                                          std::initializer_list<Value> parameters) const {
  std::int64_t value = 0;
  run(sql, parameters, [&](const Row& row) { value = row.get<std::int64_t>(0); });
  return value;
}

}  // namespace vtx::detail
