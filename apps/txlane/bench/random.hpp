// Random requests that any thread can make on its own, from a seed and an index.
#pragma once

#include <cmath>
#include <cstdint>

#include <txlane/platform/config.hpp>

namespace txlane::app {

/// The SplitMix64 generator of Steele, Lea and Flood, with a stream for each index.
class random_stream {
 public:
  TXLANE_FN random_stream(std::uint64_t seed, std::uint64_t index)
      : state_(mix(mix(seed) + index)) {}

  TXLANE_FN std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15ULL); }
  TXLANE_FN std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  /// In [0, 1).
  TXLANE_FN double fraction() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

 private:
  static TXLANE_FN std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebULL;
    return z ^ (z >> 31U);
  }

  std::uint64_t state_;
};

/// Draws keys below `count`, the k-th most popular with weight k^-theta; 0 is uniform. It uses
/// Hörmann and Derflinger's rejection-inversion, which is exact and needs no table.
class zipf_keys {
 public:
  zipf_keys(std::uint64_t count, double theta)
      : count_(count),
        theta_(theta),
        low_(area_to(1.5) - 1),
        high_(area_to(static_cast<double>(count) + 0.5)) {}

  TXLANE_FN std::uint64_t operator()(random_stream& random) const {
    if (theta_ == 0) return random.below(count_);
    // Popular keys are spread out, so that they do not share cache lines. The factor is a prime
    // above any count, which makes this a permutation.
    constexpr std::uint64_t spread = 4'294'967'291;
    return (rank(random) - 1) * spread % count_;
  }

 private:
  TXLANE_FN std::uint64_t rank(random_stream& random) const {
    while (true) {
      const double area = low_ + (random.fraction() * (high_ - low_));
      const double k = fmin(fmax(floor(point_at(area) + 0.5), 1.0), static_cast<double>(count_));
      if (area >= area_to(k + 0.5) - pow(k, -theta_)) return static_cast<std::uint64_t>(k);
    }
  }

  /// The integral of t^-theta from 1 to x, and its inverse.
  TXLANE_FN double area_to(double x) const {
    return theta_ == 1 ? log(x) : expm1((1 - theta_) * log(x)) / (1 - theta_);
  }
  TXLANE_FN double point_at(double area) const {
    return exp(theta_ == 1 ? area : log1p(area * (1 - theta_)) / (1 - theta_));
  }

  std::uint64_t count_;
  double theta_;
  double low_;
  double high_;
};

}  // namespace txlane::app
