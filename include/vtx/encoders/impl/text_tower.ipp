#include <algorithm>
#include <array>
#include <vector>

#include <vtx/encoders/text_tower.hpp>
#include <vtx/text/unicode.hpp>

namespace vtx {

VTX_INLINE Ragged TextTower::tokenize(std::span<const std::string> texts, int limit) const {
  Ragged ids;
  std::vector<std::int64_t> all;
  for (const std::string& text : texts) {
    const auto own =
        tokenizer.encode(lowercases ? unicode::lowercase(text) : text, std::min(limit, max_tokens));
    all.insert(all.end(), own.begin(), own.end());
    ids.offsets.push_back(std::ssize(all));
  }
  ids.rows = at::tensor(all, at::kLong).to(runtime.device);
  return ids;
}

VTX_INLINE at::Tensor TextTower::look_up(const Ragged& ids, const at::Tensor& words,
                                         const at::Tensor& positions) {
  return at::embedding(words, ids.rows, /*padding_idx=*/-1, /*scale_grad_by_freq=*/false,
                       /*sparse=*/words.is_cpu()) +
         at::embedding(positions, ids.positions());
}

VTX_INLINE TensorMap TextTower::probe() const {
  const std::array<std::string, 2> texts{"Seorang laki-laki bermain gitar.", "A dog"};
  const Encoded encoded = forward(tokenize(texts, max_tokens));
  return {{"sentences", encoded.whole}, {"tokens", encoded.parts.rows}};
}

}  // namespace vtx
