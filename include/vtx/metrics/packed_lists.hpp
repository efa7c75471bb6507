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
/// A key takes 10 bytes whatever its length, as only a hash of it is kept: an absent key is mistaken for
/// another about once in two billion look-ups.
class PackedLists {
 public:
  /// Stands for a key that the map has.
  using Entry = std::uint32_t;

  class Builder {
   public:
    Builder();
    ~Builder();

    /// Adds the key if it is new. Entries count up from 0.
    Entry entry(std::string_view key);
    std::size_t size() const;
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

  // Entries are grouped by bucket. The upper half of a hash chooses the bucket, and the lower
  // half is the tag. A bucket's entries and an entry's values end where the next one's start.
  std::span<const std::uint32_t> bucket_starts_, tags_, value_starts_, values_;
};

}  // namespace vtx

#ifndef VTX_SEPARATE_COMPILATION
#include <vtx/metrics/impl/packed_lists.ipp>
#endif
