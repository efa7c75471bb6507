#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <vtx/core/config.hpp>

namespace vtx {

/// A read-only map from strings to lists of numbers, used in place in a block of bytes such as a mapped file.
/// It keeps a 64-bit hash of each key instead of its text.
class PackedLists {
 public:
  /// Stands for a key that the map has.
  using Entry = std::uint32_t;

  class Builder {
   public:
    Builder();
    ~Builder();

    /// Adds the key if it is new.
    Entry entry(std::string_view key);
    void append(Entry list, std::uint32_t value);
    /// Appends another key's entry, as `find` will return it.
    void append_link(Entry list, Entry target);

    std::string pack() const;

   private:
    struct State;
    std::unique_ptr<State> state_;
  };

  /// Nothing if `bytes` are damaged or of another version. They must outlive the result.
  static std::optional<PackedLists> open(std::string_view bytes);

  std::optional<Entry> find(std::string_view key) const;
  /// In the order of appending.
  std::span<const std::uint32_t> operator[](Entry entry) const;
  /// Empty if the key is absent.
  std::span<const std::uint32_t> operator[](std::string_view key) const;

 private:
  struct Header;
  struct Slot {
    std::uint64_t hash = 0;  ///< 0 in a free slot
    std::uint32_t start = 0, size = 0;
  };
  static Entry probe(std::span<const Slot> slots, std::uint64_t hash);

  std::span<const Slot> slots_;
  std::span<const std::uint32_t> values_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/packed_lists.ipp>
#endif
