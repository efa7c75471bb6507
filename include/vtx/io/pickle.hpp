#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <vtx/core/config.hpp>

namespace vtx {

/// A Python pickle read as data. Nothing is imported or called: a call stays a node that names its function
/// and arguments. It covers what protocol 2 writes for PyTorch's state dictionaries.
class Pickle {
 public:
  enum class Kind { other, integer, text, global, sequence, call, persistent_id };
  struct Node {
    Kind kind = Kind::other;
    std::int64_t integer = 0;
    std::string_view text = {};  ///< a global's is "module\nname"
    /// A sequence's elements, a call's function and arguments, or a persistent id's value.
    std::vector<std::size_t> items = {};
    /// Keys and values in turn, of a dictionary or of what a call returned.
    std::vector<std::size_t> entries = {};
  };

  static constexpr std::size_t max_nodes = 1U << 22U;

  /// Reads one pickle off the front of `bytes`, which must outlive it.
  explicit Pickle(std::string_view& bytes);

  const Node& root() const { return nodes_[root_]; }
  const Node& operator[](std::size_t index) const { return nodes_[index]; }
  /// Throws unless `parent` has an item of this kind at `position`.
  const Node& item(const Node& parent, std::size_t position, Kind kind) const;

 private:
  std::vector<Node> nodes_;
  std::size_t root_ = 0;
};

/// Removes and returns the first `count` bytes; throws if there are fewer.
std::string_view take_bytes(std::string_view& bytes, std::size_t count);
/// The same as an unsigned little-endian number, of which the low 64 bits are kept.
std::uint64_t take_little_endian(std::string_view& bytes, std::size_t count);

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/io/impl/pickle.ipp>
#endif
