#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <vtx/io/files.hpp>

namespace vtx::test {

/// A file or folder under tests/fixtures.
inline Path fixture(const Path& name) { return Path(VTX_SOURCE_DIR) / "tests" / "fixtures" / name; }

/// A new folder that is removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::temp_directory_path() / "vtx-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw Error("cannot create {}", pattern);
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { std::filesystem::remove_all(path_); }

  const Path& path() const { return path_; }
  Path operator/(const Path& name) const { return path_ / name; }

  Path write(const Path& name, std::string_view bytes) const {
    write_atomically(path_ / name, bytes, Durability::cached);
    return path_ / name;
  }

 private:
  Path path_;
};

/// Sets an environment variable for a scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

}  // namespace vtx::test
