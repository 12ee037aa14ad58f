// Ferry's main job on a generated volume, or on a .npy or .mat file: carry it to the GPU, pad it,
// transform it and bring it back.
#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <err.h>
#include <ferry/io.h>
#include <random>
#include <vector>

#ifdef BENCH_HAS_CUDA
#include "plain.hpp"
#endif

namespace {

void require(ferry_status status) {
    if (status != FERRY_OK) errx(EXIT_FAILURE, "%s", ferry_error());
}

using Complex = std::complex<double>;

size_t count_of(ferry_shape shape) { return ferry_byte_count(FERRY_U8, shape); }

ferry_view generate() {
    ferry_view volume =
        ferry_alloc(FERRY_I32, FERRY_SHAPE(800, 200, 100), FERRY_ROW_MAJOR, FERRY_HOST);
    require(volume.status);
    std::minstd_rand random(1);
    std::generate_n(static_cast<int32_t *>(volume.data), count_of(volume.shape),
                    [&] { return static_cast<int32_t>(random() % 4096) - 2048; });
    return volume;
}

ferry_view load(const char *path) {
    ferry_array_info info;
    ferry_open_options options = {};
    options.info = &info;
    ferry_view file = ferry_open(path, &options);
    require(file.status);
    const ferry_view volume = ferry_alloc(info.dtype, info.shape, info.order, FERRY_HOST);
    require(ferry_copy(volume, file, nullptr));
    ferry_free(&file);
    return volume;
}

ferry_view converted(const ferry_view &view, ferry_dtype dtype) {
    ferry_view copy = ferry_alloc(dtype, view.shape, FERRY_ROW_MAJOR, FERRY_HOST);
    require(ferry_copy(copy, view, nullptr));
    return copy;
}

void print_shape(const char *before, ferry_shape shape) {
    for (int a = 0; a < shape.rank; a++) printf("%s%ld", a ? ", " : before, shape.dim[a]);
    printf(")");
}

template <class Action>
double median_milliseconds(Action action) {
    std::vector<double> times;
    for (int i = 0; i < 7; i++) {
        auto start = std::chrono::steady_clock::now();
        action();
        times.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

// One term of the DFT, summed one axis at a time from the last.
Complex direct_term(const ferry_view &doubles, const ferry_shape &size, const int64_t *frequency) {
    const auto *values = static_cast<const double *>(doubles.data);
    size_t count = count_of(doubles.shape);
    std::vector<Complex> sums;
    for (int a = size.rank - 1; a >= 0; a--) {
        const int64_t n = doubles.shape.dim[a];
        std::vector<Complex> roots(n), next(count /= n);
        for (int64_t j = 0; j < n; j++)
            roots[j] =
                std::polar(1.0, -2 * M_PI * static_cast<double>(j * frequency[a] % size.dim[a]) /
                                    static_cast<double>(size.dim[a]));
        for (size_t row = 0; row < count; row++)
            for (int64_t j = 0; j < n; j++)
                next[row] +=
                    sums.empty() ? roots[j] * values[row * n + j] : roots[j] * sums[row * n + j];
        sums = std::move(next);
    }
    return sums[0];
}

constexpr int checked_terms = 16;

double relative_error(const ferry_view &spectrum, const ferry_view &volume, ferry_shape size) {
    ferry_view doubles = converted(volume, FERRY_F64);
    const auto *values = static_cast<const double *>(doubles.data);
    // By Parseval's theorem this is the mean square of all the terms.
    double typical = 0, error = 0;
    for (size_t i = 0, count = count_of(volume.shape); i < count; i++)
        typical += values[i] * values[i];
    std::minstd_rand random(2);
    for (int term = 0; term < checked_terms; term++) {
        int64_t frequency[FERRY_MAX_RANK] = {}, offset = 0;
        for (int a = 0; a < size.rank; a++) {
            frequency[a] = static_cast<int64_t>(random()) % spectrum.shape.dim[a];
            offset += frequency[a] * spectrum.stride[a];
        }
        Complex found =
            *reinterpret_cast<std::complex<float> *>(static_cast<char *>(spectrum.data) + offset);
        error += std::norm(found - direct_term(doubles, size, frequency)) / checked_terms;
    }
    ferry_free(&doubles);
    return error == 0 ? 0 : std::sqrt(error / typical);
}

void compare_with_plain_cuda(const ferry_view &spectrum, const ferry_view &volume, ferry_shape size,
                             double ferry_milliseconds) {
#ifdef BENCH_HAS_CUDA
    ferry_place place = FERRY_AUTO;
    require(ferry_resolve_place(&place));
    if (size.rank > 3 || place == FERRY_HOST) return;
    bool is_usable = volume.dtype == FERRY_I16 || volume.dtype == FERRY_I32;
    ferry_view input = converted(volume, is_usable ? volume.dtype : FERRY_F32);
    PlainRealFft plain(input.dtype, size, size.rank);
    double milliseconds = median_milliseconds([&] { plain.run(spectrum, input); });
    printf("Plain CUDA: %.2f ms, which is %.1f times as long\n", milliseconds,
           milliseconds / ferry_milliseconds);
    ferry_free(&input);
#endif
}

} // namespace

int main(int argc, char **argv) {
    ferry_view volume = argc > 1 ? load(argv[1]) : generate();
    if (volume.shape.rank == 0 || count_of(volume.shape) == 0)
        errx(EXIT_FAILURE, "%s has no axis to transform, or an empty one", argv[1]);
    ferry_shape size = argc > 1 ? volume.shape : FERRY_SHAPE(1024, 256, 128);
    for (int a = 0; a < size.rank; a++) size.dim[a] = ferry_fft_fast_size(size.dim[a]);
    ferry_fft_options options = {};
    options.kind = FERRY_FFT_REAL_FORWARD;
    ferry_shape halved = {};
    require(ferry_fft_shapes(&halved, &volume.shape, size.dim, &options));
    ferry_view spectrum = ferry_alloc(FERRY_C64, halved, FERRY_ROW_MAJOR, FERRY_HOST);

    char place[256];
    require(ferry_describe(FERRY_AUTO, place, sizeof place));
    printf("Job:        the real FFT of %s", ferry_dtype_name(volume.dtype));
    print_shape(" (", volume.shape);
    print_shape(", padded to (", size);
    printf("\nPlace:      %s\n", place);

    double milliseconds =
        median_milliseconds([&] { require(ferry_fft(spectrum, volume, &options, nullptr)); });
    double error = relative_error(spectrum, volume, size);
    printf("Check:      %d terms differ from a direct DFT by %.1e\n", checked_terms, error);
    if (std::isnan(error))
        errx(EXIT_FAILURE, "the spectrum is not finite; does the input hold NaN or infinity?");
    if (error > 1e-5) errx(EXIT_FAILURE, "the spectrum is wrong");
    auto bytes = static_cast<double>(ferry_byte_count(volume.dtype, volume.shape) +
                                     ferry_byte_count(FERRY_C64, halved));
    printf("Ferry:      %.2f ms from host to host, %.1f GB/s in plus out\n", milliseconds,
           bytes / milliseconds / 1e6);
    compare_with_plain_cuda(spectrum, volume, size, milliseconds);
    ferry_free(&spectrum);
    ferry_free(&volume);
    return 0;
}
