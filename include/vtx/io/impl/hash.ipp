#include <boost/hash2/sha1.hpp>
#include <boost/hash2/sha2.hpp>
#include <boost/hash2/xxh3.hpp>

#include <vtx/io/hash.hpp>

namespace vtx {
namespace detail {

template <class Hash>
std::string hex_digest(std::string_view bytes, std::string_view prefix = "") {
  Hash hash;
  hash.update(prefix.data(), prefix.size());
  hash.update(bytes.data(), bytes.size());
  return to_string(hash.result());
}

}  // namespace detail

VTX_INLINE std::string sha256(std::string_view bytes) {
  return detail::hex_digest<boost::hash2::sha2_256>(bytes);
}

VTX_INLINE std::string git_blob_name(std::string_view bytes) {
  return detail::hex_digest<boost::hash2::sha1_160>(bytes, "blob " + std::to_string(bytes.size()) + '\0');
}

VTX_INLINE std::string fingerprint(std::string_view bytes) {
  return detail::hex_digest<boost::hash2::xxh3_128>(bytes);
}

}  // namespace vtx
