#pragma once

// The gradients of the tuned semantic_gru: each bundle back through time, then the weights' over all rows.
#ifdef VTX_WITH_KERNELS

#include <ranges>
#include <vector>

#include <ATen/ops/zeros.h>

#include <vtx/kernels/gru_forward.hpp>

namespace vtx::kernels::simd {

template <class T>
class GruBackward : GruPass<T> {
  using Pass = GruPass<T>;
  using Pass::candidate, Pass::recurrent, Pass::reset, Pass::terms, Pass::update;

 public:
  GruBackward(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
              const GruWeights& weights, const GruTrace& trace, const at::Tensor& gradient)
      : Pass(inputs, state, context, weights, trace),
        d_out_(data<float>(gradient)),
        d_x_(at::empty(gradient.sizes())),
        d_state_(at::zeros(state.sizes())),
        d_factors_(at::zeros(context.factors.sizes())),
        d_video_(at::zeros(context.video.sizes())),
        d_down_(at::empty(weights.down.sizes())),
        d_up_(at::empty(weights.up.sizes())),
        d_norm_(at::zeros({std::ssize(this->order.bundles), 2, 3, this->hidden})),
        d_terms_(buffer_of<T>(trace.normal.numel())),
        d_lowered_(buffer_of<T>(trace.lowered.numel())) {
    this->pack(weights.down.mT(), weights.up.mT());
    share_out(std::ssize(this->order.bundles), [&](std::int64_t bundle) { run(bundle); });
    share_out(6, [&](std::int64_t branch) { sum_weight_gradients(branch); });
  }

  /// Of the inputs, the state, the factors, the video terms, down, up, the gain and the bias.
  std::vector<at::Tensor> gradients() const {
    const at::Tensor norm = d_norm_.sum(0);
    return {d_x_, d_state_, d_factors_, d_video_, d_down_, d_up_, norm[0], norm[1]};
  }

 private:
  static HWY_INLINE void add(Floats values, float* to) { store(hn::Add(values, load(to)), to); }

  void run(std::int64_t bundle) const {
    const std::int64_t h = this->hidden, f = this->factor;
    const at::Tensor buffer = buffer_of<float>(Pass::bundle_size * std::max(h, f));
    auto *product = data<float>(buffer), *d_x = data<float>(d_x_), *d_state = data<float>(d_state_);
    auto* d_factors = data<float>(d_factors_);
    for (const auto [first, count] : std::views::reverse(this->order.bundles[bundle])) {
      for (std::int64_t i = 0; i < count; ++i) undo_gates(first + i, product, bundle);
      for (std::int64_t b = 0; b < 6; ++b) {
        T* d_low = data<T>(d_lowered_) + (first * 6 + b) * f;
        this->up[b].multiply({data<T>(d_terms_) + (first * terms + Pass::term_of[b]) * h, terms * h}, count,
                             {product, f});
        for (std::int64_t i = 0; i < count; ++i) {
          const float* low = this->lowered + ((first + i) * 6 + b) * f;
          float* to = d_factors + (this->order.slots[first + i].sequence * 6 + b) * f;
          for (std::int64_t j = 0; j < f; j += lanes)
            add(hn::Mul(load(product + i * f + j), load(low + j)), to + j);
          Pass::multiply_elements(product + i * f, this->factors_of(first + i, b), f, d_low + i * 6 * f);
        }
        this->down[b].multiply({d_low, 6 * f}, count, {product, h});
        for (std::int64_t i = 0; i < count; ++i) {
          const auto& slot = this->order.slots[first + i];
          const float* mask = this->mask_of(first + i, b);
          float* to = b < 3 ? d_x + slot.row * h : d_state + slot.sequence * h;
          for (std::int64_t j = 0; j < h; j += lanes) {
            const Floats so_far = b == 0 ? hn::Zero(floats) : load(to + j);
            store(hn::MulAdd(load(product + i * h + j), load(mask + j), so_far), to + j);
          }
        }
      }
    }
  }

  // Takes the gradient of a gate after its norm, and hands `use` that of its sum.
  template <class Use>
  HWY_INLINE void undo_norm(std::int64_t slot, std::int64_t gate, float* gradient, std::int64_t bundle,
                            const Use& use) const {
    const std::int64_t h = this->hidden;
    const T* value = this->normal + (slot * terms + gate) * h;
    const float* gains = this->gain + gate * h;
    float *d_gain = data<float>(d_norm_) + (bundle * 6 + gate) * h, *d_bias = d_gain + 3 * h;
    Floats total = hn::Zero(floats), along = total;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats outer = load(gradient + i), inner = hn::Mul(outer, load(gains + i));
      add(hn::Mul(outer, load(value + i)), d_gain + i);
      add(outer, d_bias + i);
      store(inner, gradient + i);
      total = hn::Add(total, inner);
      along = hn::MulAdd(inner, load(value + i), along);
    }
    total = this->mean_of(total);
    along = this->mean_of(along);
    const Floats scale = hn::Set(floats, this->scales[slot * 3 + gate]);
    float* d_video = data<float>(d_video_) + (this->order.slots[slot].sequence * 3 + gate) * h;
    T* d_term = data<T>(d_terms_) + (slot * terms + gate) * h;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats d_sum =
          hn::Mul(hn::NegMulAdd(along, load(value + i), hn::Sub(load(gradient + i), total)), scale);
      add(d_sum, d_video + i);
      store(d_sum, d_term + i);
      use(d_sum, i);
    }
  }

  // `scratch` holds three rows. The sequence's row of d_state_ carries the gradient from step to step.
  void undo_gates(std::int64_t slot, float* scratch, std::int64_t bundle) const {
    const std::int64_t h = this->hidden;
    const T* saved = this->normal + slot * terms * h;
    const auto gate = [&](std::int64_t which, std::int64_t i) {
      return this->affine(load(saved + which * h + i), which, i);
    };
    const float *before = this->state_before(slot), *d_after = d_out_ + this->order.slots[slot].row * h;
    float* carry = data<float>(d_state_) + this->order.slots[slot].sequence * h;
    float *d_z = scratch, *d_r = scratch + h, *d_c = scratch + 2 * h;
    // What the forward pass left is no longer in the cache, so the next slot's is fetched meanwhile.
    const std::int64_t next = std::min(slot + 1, std::ssize(this->order.slots) - 1);
    const float *next_before = this->state_before(next),
                *next_after = d_out_ + this->order.slots[next].row * h;
    const T *next_saved = this->normal + next * terms * h, *next_terms = data<T>(d_terms_) + next * terms * h;
    for (std::int64_t i = 0; i < h; i += lanes) {
      hwy::Prefetch(next_before + i);
      hwy::Prefetch(next_after + i);
      for (const T* rows : {next_saved, next_terms}) {
        hwy::Prefetch(rows + terms * i);
        hwy::Prefetch(rows + terms * i + 2 * lanes);
      }
      const Floats z = sigmoid(gate(update, i)), c = tanh(gate(candidate, i));
      const Floats whole = hn::Add(load(d_after + i), load(carry + i));
      const Floats renewed = hn::Mul(whole, z), kept = hn::Sub(whole, renewed);
      store(kept, carry + i);
      store(hn::Mul(hn::Mul(kept, z), hn::Sub(c, load(before + i))), d_z + i);
      store(hn::NegMulAdd(hn::Mul(c, c), renewed, renewed), d_c + i);
    }
    T* d_recurrent = data<T>(d_terms_) + (slot * terms + recurrent) * h;
    undo_norm(slot, candidate, d_c, bundle, [&](Floats d_sum, std::int64_t i) {
      const Floats r = sigmoid(gate(reset, i)), passed = hn::Mul(d_sum, r);
      store(passed, d_recurrent + i);
      store(hn::Mul(hn::NegMulAdd(passed, r, passed), load(saved + recurrent * h + i)), d_r + i);
    });
    undo_norm(slot, reset, d_r, bundle, [](Floats /*d_sum*/, std::int64_t /*i*/) {});
    undo_norm(slot, update, d_z, bundle, [](Floats /*d_sum*/, std::int64_t /*i*/) {});
  }

  void sum_weight_gradients(std::int64_t b) const {
    const std::int64_t h = this->hidden, f = this->factor, rows = std::ssize(this->order.slots);
    const T *d_low = data<T>(d_lowered_) + b * f, *d_term = data<T>(d_terms_) + Pass::term_of[b] * h;
    sum_outer_products<T>(
        rows, h, f,
        [&](auto slot) { return SourceRow<float>{this->read_by(slot, b), this->mask_of(slot, b)}; },
        [&](auto slot) { return SourceRow<T>{d_low + slot * 6 * f}; }, {data<float>(d_down_) + b * h * f, f});
    sum_outer_products<T>(
        rows, f, h,
        [&](auto slot) {
          return SourceRow<float>{this->lowered + (slot * 6 + b) * f, this->factors_of(slot, b)};
        },
        [&](auto slot) { return SourceRow<T>{d_term + slot * terms * h}; },
        {data<float>(d_up_) + b * f * h, h});
  }

  const float* d_out_;
  at::Tensor d_x_, d_state_, d_factors_, d_video_, d_down_, d_up_;
  at::Tensor d_norm_;  // [bundles, gain or bias, 3, H], so that no sum depends on the number of threads
  at::Tensor d_terms_, d_lowered_;
};

}  // namespace vtx::kernels::simd

#endif
