#include <bit>
#include <string_view>

#include <boost/crc.hpp>

#include <vtx/io/tensorboard.hpp>

namespace vtx {
namespace detail {

template <class Number>
std::string little_endian_bytes(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

VTX_INLINE std::string protobuf_varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

enum class WireType : unsigned { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

VTX_INLINE std::string protobuf_field(unsigned number, WireType type, const std::string& value) {
  return protobuf_varint(number << 3U | static_cast<unsigned>(type)) +
         (type == WireType::bytes ? protobuf_varint(value.size()) : "") + value;
}

/// TFRecord's framing: the bytes and their masked CRC-32C.
VTX_INLINE std::string with_masked_crc(const std::string& bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return bytes + little_endian_bytes(std::rotr(static_cast<std::uint32_t>(crc.checksum()), 15) + 0xA282EAD8U);
}

// Event: wall_time = 1, step = 2, file_version = 3, summary = 5.
VTX_INLINE std::string tensorboard_record(double time_s, const std::string& fields) {
  const std::string event = protobuf_field(1, WireType::fixed64, little_endian_bytes(time_s)) + fields;
  return with_masked_crc(little_endian_bytes(std::uint64_t{event.size()})) + with_masked_crc(event);
}

}  // namespace detail

VTX_INLINE std::string tensorboard_start(double time_s) {
  return detail::tensorboard_record(time_s,
                                    detail::protobuf_field(3, detail::WireType::bytes, "brain.Event:2"));
}

VTX_INLINE std::string tensorboard_event(double time_s, std::int64_t step,
                                         std::span<const TaggedScalar> scalars) {
  using detail::protobuf_field;
  using enum detail::WireType;
  std::string summary;  // Summary: value = 1. Value: tag = 1, simple_value = 2.
  for (const auto& [tag, value] : scalars) {
    summary += protobuf_field(
        1, bytes,
        protobuf_field(1, bytes, tag) +
            protobuf_field(2, fixed32, detail::little_endian_bytes(static_cast<float>(value))));
  }
  return detail::tensorboard_record(
      time_s, protobuf_field(2, varint, detail::protobuf_varint(step)) + protobuf_field(5, bytes, summary));
}

}  // namespace vtx
