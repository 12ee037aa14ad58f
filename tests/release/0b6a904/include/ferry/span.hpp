// A view with its element type and rank in its C++ type. <ferry/kernel.h> includes this.
#ifndef FERRY_SPAN_HPP
#define FERRY_SPAN_HPP

#include "detail/element.h"
#include "detail/launch.hpp"

// Always inlined, so that checked and unchecked files never share one copy.
#define FERRY_MEMBER_ __attribute__((always_inline)) FERRY_ANYWHERE_

namespace ferry {

// ferry::span<float, 3> a(view) gives a(i, j, k) and a[i][j][k], and passes for its view. As a
// kernel's parameter, FERRY_LAUNCH checks its type and rank, and that it is writable or const.
template <class T, int Rank>
class span {
    static_assert(Rank >= 1 && Rank <= FERRY_MAX_RANK, "a span has rank 1 to 8");

    template <int Given>
    struct partial {
        const span &whole;
        ferry_shape index;

        FERRY_MEMBER_ decltype(auto) operator[](int64_t i) const {
            partial<Given + 1> next = {whole, index};
            next.index.dim[Given] = i;
            if constexpr (Given + 1 == Rank)
                return whole.at(next.index);
            else
                return next;
        }
    };

  public:
    FERRY_ANYWHERE_ span(const ferry_view &view) : view_(view) {}
    FERRY_ANYWHERE_ operator const ferry_view &() const { return view_; }

    FERRY_ANYWHERE_ int64_t extent(int axis) const { return view_.shape.dim[axis]; }

    template <class... Index>
    FERRY_MEMBER_ T &operator()(Index... index) const {
        static_assert(sizeof...(Index) == Rank, "a span takes one index for each axis");
        return at({Rank, {static_cast<int64_t>(index)...}});
    }

    FERRY_MEMBER_ decltype(auto) operator[](int64_t i) const {
        return partial<0>{*this, {Rank, {}}}[i];
    }

  private:
    FERRY_MEMBER_ T &at(const ferry_shape &index) const {
        return FERRY_ELEMENT_(T, view_, index, "a ferry::span");
    }

    ferry_view view_;
};

template <class T, int Rank>
ferry_argument_ describe_argument_(const span<T, Rank> &given) {
    return {&static_cast<const ferry_view &>(given), nullptr, FERRY_TYPES_OF_(T), Rank,
            !std::is_const_v<T>};
}

} // namespace ferry

#endif
