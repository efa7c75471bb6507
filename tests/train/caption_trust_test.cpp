#include <catch2/catch_test_macros.hpp>

#include <vtx/train/caption_trust.hpp>

#include "support/tensors.hpp"

using namespace vtx;

namespace {

// Captions scattered about their clips' topics.
struct Topics {
  at::Tensor owners = at::arange(1000) % 100, topics, vectors;
  at::Tensor wrong = at::arange(1000) >= 700;

  Topics() {
    at::manual_seed(0);
    topics = at::randn({100, 32});
    vectors = about(owners);
  }
  at::Tensor about(const at::Tensor& clips) const {
    return topics.index({clips}) + 0.7 * at::randn({clips.size(0), 32});
  }
  at::Tensor corrupted() const {
    return about(at::where(wrong, (owners + at::randint(1, 100, {1000}, at::kLong)) % 100, owners));
  }
  void check_tells_apart(const at::Tensor& trust) const {
    CHECK(trust.index({wrong}).mean().item<float>() < 0.15);
    CHECK(trust.index({~wrong}).mean().item<float>() > 0.9);
  }
};

}  // namespace

TEST_CASE_METHOD(Topics, "Clean captions keep their weight") {
  CHECK(caption_trust(vectors, owners).min().item<float>() > 0.99);
}

TEST_CASE_METHOD(Topics, "Captions of other clips lose their weight") {
  check_tells_apart(caption_trust(corrupted(), owners));
}

TEST_CASE_METHOD(Topics, "A clip's only caption is judged by its source, and without one is trusted") {
  const at::Tensor alone = at::arange(1000), sources = at::randn({1000, 32});
  const at::Tensor translations = at::where(wrong.unsqueeze(1), 0, sources) + 0.5 * at::randn({1000, 32});
  check_tells_apart(caption_trust(translations, alone, alone, sources));
  CHECK(caption_trust(translations, alone).min().item<float>() == 1);
}
