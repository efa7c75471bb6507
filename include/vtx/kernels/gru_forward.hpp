#pragma once

// The tuned form of semantic_gru. Sequences do not interact, so each thread takes a bundle of them through
// all their steps, and nothing waits at a barrier or is computed on padding.
#ifdef VTX_WITH_KERNELS

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include <vtx/kernels/gru_inputs.hpp>
#include <vtx/kernels/panels.hpp>
#include <vtx/kernels/ragged.hpp>

namespace vtx::kernels::simd {

/// Orders the rows into bundles of sequences of like length, and within a bundle by step. A row's place in
/// that order is its slot.
struct GruOrder {
  static constexpr std::int64_t bundle_size = 4 * panel_rows;
  struct Slot {
    std::int64_t row, sequence;
    bool starts;
  };
  struct Step {
    std::int64_t first, count;
  };
  std::vector<Slot> slots;
  std::vector<std::vector<Step>> bundles;

  explicit GruOrder(const Ragged& inputs) {
    std::vector<std::int64_t> order(inputs.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::int64_t i) { return inputs.length(i); });
    for (std::int64_t top = 0; top < inputs.size(); top += bundle_size) {
      auto& steps = bundles.emplace_back();
      for (std::int64_t time = 0; time < inputs.length(order[top]); ++time) {
        const std::int64_t first = std::ssize(slots);
        for (const auto i : std::span(order).subspan(top, std::min(bundle_size, inputs.size() - top))) {
          if (time < inputs.length(i)) slots.push_back({inputs.offsets[i] + time, i, time == 0});
        }
        steps.push_back({first, std::ssize(slots) - first});
      }
    }
  }
};

/// What the forward pass leaves, all but `out` by slot.
struct GruTrace {
  at::Tensor out;      ///< [rows, H]
  at::Tensor lowered;  ///< [rows, 6, F]: (mask ⊙ a)·down
  at::Tensor normal;   ///< [rows, 4, H] as T: each gate before its gain and bias, and then f_5(h)
  at::Tensor scales;   ///< [rows, 3]: each gate's 1/deviation
};

/// What both passes read. All tensors are contiguous, and H and F are whole numbers of vectors.
template <class T>
class GruPass {
 protected:
  static constexpr std::int64_t bundle_size = GruOrder::bundle_size;
  enum : std::int64_t { update, reset, candidate, recurrent, terms };
  /// The term that each branch adds to.
  static constexpr std::array<std::int64_t, 6> term_of{update, reset, candidate, update, reset, recurrent};

  GruPass(const Ragged& inputs, const at::Tensor& state, const GruContext& context, const GruWeights& weights,
          const GruTrace& trace)
      : order(inputs),
        hidden(state.size(1)),
        factor(weights.up.size(1)),
        x(data<float>(inputs.rows)),
        start(data<float>(state)),
        factors(data<float>(context.factors)),
        masks(data<float>(context.masks)),
        gain(data<float>(weights.gain)),
        bias(data<float>(weights.bias)),
        out(data<float>(trace.out)),
        lowered(data<float>(trace.lowered)),
        scales(data<float>(trace.scales)),
        normal(data<T>(trace.normal)) {}

  const float* state_before(std::int64_t slot) const {
    const auto [row, sequence, starts] = order.slots[slot];
    return starts ? start + sequence * hidden : out + (row - 1) * hidden;
  }
  const float* read_by(std::int64_t slot, std::int64_t branch) const {
    return branch < 3 ? x + order.slots[slot].row * hidden : state_before(slot);
  }
  const float* mask_of(std::int64_t slot, std::int64_t branch) const {
    return masks + (order.slots[slot].sequence * 6 + branch) * hidden;
  }
  const float* factors_of(std::int64_t slot, std::int64_t branch) const {
    return factors + (order.slots[slot].sequence * 6 + branch) * factor;
  }
  HWY_INLINE Floats affine(Floats normalised, std::int64_t gate, std::int64_t i) const {
    return hn::MulAdd(normalised, load(gain + gate * hidden + i), load(bias + gate * hidden + i));
  }
  HWY_INLINE Floats mean_of(Floats sums) const {
    return hn::Set(floats, hn::ReduceSum(floats, sums) / static_cast<float>(hidden));
  }
  static void multiply_elements(const float* a, const float* b, std::int64_t count, T* to) {
    for (std::int64_t i = 0; i < count; i += lanes) store(hn::Mul(load(a + i), load(b + i)), to + i);
  }
  void pack(const at::Tensor& down_weights, const at::Tensor& up_weights) {
    const auto downs = down_weights.unbind(), ups = up_weights.unbind();
    share_out(6, [&](std::int64_t branch) {
      down[branch] = Panels<T>(downs[branch]);
      up[branch] = Panels<T>(ups[branch]);
    });
  }

  GruOrder order;
  std::int64_t hidden, factor;
  const float *x, *start, *factors, *masks, *gain, *bias;
  float *out, *lowered, *scales;
  T* normal;
  std::array<Panels<T>, 6> down, up;
};

template <class T>
class GruForward : GruPass<T> {
  using Pass = GruPass<T>;
  using Pass::candidate, Pass::recurrent, Pass::reset, Pass::terms, Pass::update;

 public:
  /// Fills `trace`.
  GruForward(const Ragged& inputs, const at::Tensor& state, const GruContext& context,
             const GruWeights& weights, const GruTrace& trace)
      : Pass(inputs, state, context, weights, trace), video_(data<float>(context.video)) {
    this->pack(weights.down, weights.up);
    share_out(std::ssize(this->order.bundles), [&](std::int64_t bundle) { run(bundle); });
  }

 private:
  void run(std::int64_t bundle) const {
    const std::int64_t h = this->hidden, f = this->factor;
    const at::Tensor left_buffer = buffer_of<T>(Pass::bundle_size * std::max(h, f));
    const at::Tensor sum_buffer = buffer_of<float>(Pass::bundle_size * terms * h);
    T* left = data<T>(left_buffer);
    auto* sums = data<float>(sum_buffer);
    for (const auto [first, count] : this->order.bundles[bundle]) {
      for (std::int64_t b = 0; b < 6; ++b) {
        float* low = this->lowered + (first * 6 + b) * f;
        for (std::int64_t i = 0; i < count; ++i) {
          Pass::multiply_elements(this->read_by(first + i, b), this->mask_of(first + i, b), h, left + i * h);
        }
        this->down[b].multiply({left, h}, count, {low, 6 * f});
        for (std::int64_t i = 0; i < count; ++i) {
          Pass::multiply_elements(low + i * 6 * f, this->factors_of(first + i, b), f, left + i * f);
        }
        this->up[b].multiply({left, f}, count, {sums + Pass::term_of[b] * h, terms * h, b == 3 || b == 4});
      }
      for (std::int64_t i = 0; i < count; ++i) apply_gates(first + i, sums + i * terms * h);
    }
  }

  // Adds the video's term to a gate's sum, normalises it, and hands `use` each vector with its column.
  template <class Use>
  HWY_INLINE void normalise(std::int64_t slot, std::int64_t gate, float* sum, const Use& use) const {
    const std::int64_t h = this->hidden;
    const float* video = video_ + (this->order.slots[slot].sequence * 3 + gate) * h;
    Floats total = hn::Zero(floats), squares = total;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats value = hn::Add(load(sum + i), load(video + i));
      store(value, sum + i);
      total = hn::Add(total, value);
    }
    const Floats mean = this->mean_of(total);
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats centred = hn::Sub(load(sum + i), mean);
      squares = hn::MulAdd(centred, centred, squares);
    }
    const float scale =
        1 / std::sqrt(hn::GetLane(this->mean_of(squares)) + static_cast<float>(gru_norm_epsilon));
    this->scales[slot * 3 + gate] = scale;
    T* saved = this->normal + (slot * terms + gate) * h;
    for (std::int64_t i = 0; i < h; i += lanes) {
      const Floats value = hn::Mul(hn::Sub(load(sum + i), mean), hn::Set(floats, scale));
      store(value, saved + i);
      use(this->affine(value, gate, i), i);
    }
  }

  void apply_gates(std::int64_t slot, float* sums) const {
    const std::int64_t h = this->hidden;
    float *z = sums + update * h, *c = sums + candidate * h;
    const float *from_state = sums + recurrent * h, *before = this->state_before(slot);
    float* after = this->out + this->order.slots[slot].row * h;
    T* saved = this->normal + (slot * terms + recurrent) * h;
    normalise(slot, update, z, [&](Floats value, std::int64_t i) { store(sigmoid(value), z + i); });
    normalise(slot, reset, sums + reset * h, [&](Floats value, std::int64_t i) {
      store(load(from_state + i), saved + i);
      store(hn::MulAdd(sigmoid(value), load(from_state + i), load(c + i)), c + i);
    });
    normalise(slot, candidate, c, [&](Floats value, std::int64_t i) {
      store(hn::MulAdd(load(z + i), hn::Sub(tanh(value), load(before + i)), load(before + i)), after + i);
    });
  }

  const float* video_;
};

}  // namespace vtx::kernels::simd

#endif
