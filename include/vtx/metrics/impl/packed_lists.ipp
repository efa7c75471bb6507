#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <numeric>
#include <vector>

#include <boost/hash2/xxhash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include <vtx/metrics/packed_lists.hpp>

namespace vtx {
namespace detail {

VTX_INLINE std::uint64_t packed_hash(std::string_view bytes) {
  boost::hash2::xxhash_64 hash;
  hash.update(bytes.data(), bytes.size());
  return hash.result();
}

VTX_INLINE std::size_t packed_bucket(std::uint64_t hash, std::size_t buckets) {
  return ((hash >> 32U) * buckets) >> 32U;
}

}  // namespace detail

/// The four arrays follow it.
struct PackedLists::Header {
  std::uint64_t checksum = 0;                 ///< of all that follows it
  std::uint64_t format = 0x7674786c69737432;  ///< "vtxlist2"; it also tells byte orders apart
  std::array<std::uint32_t, 4> sizes{};

  static std::uint64_t checksum_of(std::string_view file) {
    return detail::packed_hash(file.substr(sizeof checksum));
  }
};

struct PackedLists::Builder::State {
  struct Value {
    Entry list : 31;
    Entry is_link : 1;
    std::uint32_t number;
  };

  boost::unordered_flat_map<std::uint64_t, Entry> entries;
  std::deque<Value> values;
};

VTX_INLINE PackedLists::Builder::Builder() : state_(std::make_unique<State>()) {}
VTX_INLINE PackedLists::Builder::~Builder() = default;

VTX_INLINE PackedLists::Entry PackedLists::Builder::entry(std::string_view key) {
  return state_->entries.try_emplace(detail::packed_hash(key), size()).first->second;
}

VTX_INLINE std::size_t PackedLists::Builder::size() const { return state_->entries.size(); }

VTX_INLINE void PackedLists::Builder::append(Entry list, std::uint32_t value) {
  state_->values.push_back({list, 0, value});
}

VTX_INLINE void PackedLists::Builder::append_link(Entry list, Entry target) {
  state_->values.push_back({list, 1, target});
}

VTX_INLINE std::string PackedLists::Builder::pack() const {
  // Two counting sorts, each filling its ranges from their ends.
  const std::size_t buckets = size() / 2 + 1;
  std::vector<std::uint32_t> bucket_starts(buckets + 1);
  for (const auto& [hash, entry] : state_->entries) ++bucket_starts[detail::packed_bucket(hash, buckets)];
  std::partial_sum(bucket_starts.begin(), bucket_starts.end(), bucket_starts.begin());
  std::vector<std::uint32_t> tags(size());
  std::vector<Entry> place(size());
  for (const auto& [hash, entry] : state_->entries) {
    place[entry] = --bucket_starts[detail::packed_bucket(hash, buckets)];
    tags[place[entry]] = static_cast<std::uint32_t>(hash);
  }

  std::vector<std::uint32_t> value_starts(size() + 1);
  for (const State::Value& value : state_->values) ++value_starts[place[value.list]];
  std::partial_sum(value_starts.begin(), value_starts.end(), value_starts.begin());
  std::vector<std::uint32_t> values(state_->values.size());
  std::for_each(state_->values.rbegin(), state_->values.rend(), [&](const State::Value& value) {
    values[--value_starts[place[value.list]]] = value.is_link ? place[value.number] : value.number;
  });

  Header header;
  std::string bytes(sizeof header, '\0');
  for (std::size_t index = 0; const auto* array : {&bucket_starts, &tags, &value_starts, &values}) {
    header.sizes[index++] = array->size();
    bytes.append(reinterpret_cast<const char*>(array->data()), array->size() * sizeof(std::uint32_t));
  }
  std::memcpy(bytes.data(), &header, sizeof header);
  header.checksum = Header::checksum_of(bytes);
  std::memcpy(bytes.data(), &header, sizeof header);
  return bytes;
}

VTX_INLINE std::optional<PackedLists> PackedLists::open(std::string_view bytes) {
  Header header;
  if (bytes.size() < sizeof header) return {};
  std::memcpy(&header, bytes.data(), sizeof header);
  const std::size_t numbers = std::accumulate(header.sizes.begin(), header.sizes.end(), std::size_t{0});
  if (header.format != Header{}.format || bytes.size() != sizeof header + numbers * sizeof(std::uint32_t) ||
      header.checksum != Header::checksum_of(bytes)) {
    return {};
  }
  PackedLists lists;
  const auto* next = reinterpret_cast<const std::uint32_t*>(bytes.data() + sizeof header);
  for (std::size_t index = 0;
       auto* array : {&lists.bucket_starts_, &lists.tags_, &lists.value_starts_, &lists.values_}) {
    *array = {next, header.sizes[index++]};
    next += array->size();
  }
  return lists;
}

VTX_INLINE std::optional<PackedLists::Entry> PackedLists::find(std::string_view key) const {
  const std::uint64_t hash = detail::packed_hash(key);
  const std::size_t bucket = detail::packed_bucket(hash, bucket_starts_.size() - 1);
  for (Entry entry = bucket_starts_[bucket]; entry < bucket_starts_[bucket + 1]; ++entry) {
    if (tags_[entry] == static_cast<std::uint32_t>(hash)) return entry;
  }
  return {};
}

VTX_INLINE std::span<const std::uint32_t> PackedLists::operator[](Entry entry) const {
  return values_.subspan(value_starts_[entry], value_starts_[entry + 1] - value_starts_[entry]);
}

VTX_INLINE std::span<const std::uint32_t> PackedLists::operator[](std::string_view key) const {
  const auto entry = find(key);
  return entry ? (*this)[*entry] : std::span<const std::uint32_t>();
}

}  // namespace vtx
