#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include <vtx/core/config.hpp>
#include <vtx/io/files.hpp>

namespace vtx::detail {

/// A connection to an SQLite file, the SQLITE component. Values reach SQL only as parameters. One thread at a
/// time may use it. Errors name the file.
class Database {
 public:
  using Blob = std::span<const std::byte>;
  using Value = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

  /// Its texts and blobs last until the next row.
  struct Row {
    std::span<const Value> values;
    const Path& file;

    template <class T>
    T get(std::size_t column) const {
      const T* value = std::get_if<T>(&values[column]);
      if (value == nullptr) throw Error("{} is damaged: a value has the wrong type", file.string());
      return *value;
    }
  };

  explicit Database(Path path);

  const Path& path() const { return path_; }

  /// Runs one statement, and gives `each` the rows. `each` must not run the same statement.
  void run(std::string_view sql, std::initializer_list<Value> parameters = {},
           const std::function<void(const Row&)>& each = {}) const;
  /// The first value of the last row; 0 if there is no row.
  std::int64_t integer(std::string_view sql, std::initializer_list<Value> parameters = {}) const;

  enum class Access { read, write };
  /// `work` sees one state of the file, and changes it wholly or not at all. Transactions do not nest.
  void transaction(Access access, const std::function<void()>& work) const;

 private:
  struct Connection;

  Path path_;
  std::shared_ptr<Connection> connection_;
};

}  // namespace vtx::detail

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/search/impl/database.ipp>
#endif
