#include <array>
#include <cstring>
#include <deque>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/core/random.hpp>
#include <vtx/io/hash.hpp>
#include <vtx/metrics/caption_metric.hpp>
#include <vtx/metrics/packed_lists.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::uint64_t packed_key_hash(std::string_view key) {
  return Random{static_cast<std::uint64_t>(word_id(key))}.next() | 1U;
}

}  // namespace detail

/// The bytes are a fingerprint of the rest, this header, the slots and the values.
struct PackedLists::Header {
  static constexpr std::size_t fingerprint_bytes = 32;

  std::uint64_t format = 0x7674786c69737431;  // "vtxlist1"; it also tells byte orders apart
  std::uint32_t slots = 0, values = 0;
};

struct PackedLists::Builder::State {
  struct Value {
    Entry list : 31;
    Entry is_link : 1;
    std::uint32_t number;
  };

  boost::unordered_flat_map<std::uint64_t, Entry> entries;
  std::vector<Slot> lists;
  std::deque<Value> values;

  void append(Value value) {
    values.push_back(value);
    ++lists[value.list].size;
  }
};

VTX_INLINE PackedLists::Builder::Builder() : state_(std::make_unique<State>()) {}
VTX_INLINE PackedLists::Builder::~Builder() = default;

VTX_INLINE PackedLists::Entry PackedLists::Builder::entry(std::string_view key) {
  const auto [found, is_new] =
      state_->entries.try_emplace(detail::packed_key_hash(key), state_->lists.size());
  if (is_new) state_->lists.push_back({.hash = found->first});
  return found->second;
}

VTX_INLINE void PackedLists::Builder::append(Entry list, std::uint32_t value) {
  state_->append({list, 0, value});
}
VTX_INLINE void PackedLists::Builder::append_link(Entry list, Entry target) {
  state_->append({list, 1, target});
}

VTX_INLINE std::string PackedLists::Builder::pack() const {
  std::vector<Slot> slots(state_->lists.size() * 3 / 2 + 1);
  std::vector<Entry> slot_of;
  slot_of.reserve(state_->lists.size());
  std::uint32_t start = 0;
  for (const Slot& list : state_->lists) {
    slot_of.push_back(probe(slots, list.hash));
    slots[slot_of.back()] = {list.hash, start, 0};
    start += list.size;
  }
  std::vector<std::uint32_t> values(state_->values.size());
  for (const State::Value& value : state_->values) {
    Slot& slot = slots[slot_of[value.list]];
    values[slot.start + slot.size++] = value.is_link ? slot_of[value.number] : value.number;
  }

  const std::array header{Header{.slots = static_cast<std::uint32_t>(slots.size()), .values = start}};
  std::string bytes(Header::fingerprint_bytes, ' ');
  for (const auto part : {std::as_bytes(std::span<const Header>(header)), std::as_bytes(std::span(slots)),
                          std::as_bytes(std::span(values))}) {
    bytes.append(reinterpret_cast<const char*>(part.data()), part.size());
  }
  bytes.replace(0, Header::fingerprint_bytes,
                fingerprint(std::string_view(bytes).substr(Header::fingerprint_bytes)));
  return bytes;
}

VTX_INLINE std::optional<PackedLists> PackedLists::open(std::string_view bytes) {
  constexpr std::size_t slots_at = Header::fingerprint_bytes + sizeof(Header);
  if (bytes.size() < slots_at || !bytes.starts_with(fingerprint(bytes.substr(Header::fingerprint_bytes))))
    return {};
  Header header;
  std::memcpy(&header, bytes.data() + Header::fingerprint_bytes, sizeof header);
  const std::size_t values_at = slots_at + header.slots * sizeof(Slot);
  if (header.format != Header{}.format || bytes.size() != values_at + header.values * sizeof(std::uint32_t))
    return {};
  PackedLists lists;
  lists.slots_ = {reinterpret_cast<const Slot*>(bytes.data() + slots_at), header.slots};
  lists.values_ = {reinterpret_cast<const std::uint32_t*>(bytes.data() + values_at), header.values};
  return lists;
}

VTX_INLINE PackedLists::Entry PackedLists::probe(std::span<const Slot> slots, std::uint64_t hash) {
  auto index = static_cast<Entry>(((hash >> 32U) * slots.size()) >> 32U);
  while (slots[index].hash != 0 && slots[index].hash != hash)
    index = index + 1 == slots.size() ? 0 : index + 1;
  return index;
}

VTX_INLINE std::optional<PackedLists::Entry> PackedLists::find(std::string_view key) const {
  const Entry entry = probe(slots_, detail::packed_key_hash(key));
  return slots_[entry].hash == 0 ? std::nullopt : std::optional(entry);
}

VTX_INLINE std::span<const std::uint32_t> PackedLists::operator[](Entry entry) const {
  return values_.subspan(slots_[entry].start, slots_[entry].size);
}

VTX_INLINE std::span<const std::uint32_t> PackedLists::operator[](std::string_view key) const {
  return (*this)[probe(slots_, detail::packed_key_hash(key))];
}

}  // namespace vtx
