// Delay-and-sum beamforming of band-pass sampled ultrasound.
//
//     images = beamform(rf, tof, fs, fc, t0)
//
// rf is int16 (samples, elements, frames), and images is complex single (z, x, frames). tof holds
// times of flight (z, x, elements), with NaN where an element is not to be used. It stays on the
// GPU, so later calls may pass [] for it.
#include <ferry/kernel.h>
#include <ferry/mex.h>

struct Probe {
    float fs, fc, t0;
};

FERRY_KERNEL ferry_c64 turned(ferry_c64 value, float cycles) {
    const float angle = 2 * float(M_PI) * (cycles - floorf(cycles)), c = cosf(angle),
                s = sinf(angle);
    return {value.re * c - value.im * s, value.re * s + value.im * c};
}

// The negative frequencies alone give the conjugate of the analytic signal.
FERRY_KERNEL void keep_negative_frequencies(ferry_view spectra) {
    const int64_t half = spectra.shape.dim[0] / 2;
    FERRY_FOR_EACH(spectra, k, element, frame) {
        const float weight = k == 0 || k == half ? 1 : k > half ? 2 : 0;
        ferry_c64 &value = FERRY_AT(ferry_c64, spectra, k, element, frame);
        value = {weight * value.re, weight * value.im};
    }
}

FERRY_KERNEL void demodulate(ferry_view iq, Probe probe) {
    FERRY_FOR_EACH(iq, n, element, frame) {
        ferry_c64 &value = FERRY_AT(ferry_c64, iq, n, element, frame);
        value = turned(value, -probe.fc * (probe.t0 + float(n) / probe.fs));
    }
}

FERRY_KERNEL void delay_and_sum(ferry_view images, ferry_view iq, ferry_view tof, Probe probe) {
    FERRY_FOR_EACH(images, z, x, frame) {
        ferry_c64 sum = {0, 0};
        for (int64_t element = 0; element < tof.shape.dim[2]; element++) {
            const float time = FERRY_AT(float, tof, z, x, element),
                        at = (time - probe.t0) * probe.fs;
            if (!(at >= 0 && at < float(iq.shape.dim[0] - 1))) continue;
            const int n = int(at);
            const float w = at - float(n);
            const ferry_c64 a = FERRY_AT(ferry_c64, iq, n, element, frame),
                            b = FERRY_AT(ferry_c64, iq, n + 1, element, frame);
            const ferry_c64 echo =
                turned({a.re + w * (b.re - a.re), a.im + w * (b.im - a.im)}, probe.fc * time);
            sum = {sum.re + echo.re, sum.im + echo.im};
        }
        FERRY_AT(ferry_c64, images, z, x, frame) = sum;
    }
}

static ferry_view table_for(ferry_view given, int64_t elements) {
    static ferry_view kept;
    if (given.shape.dim[0] > 0) {
        ferry_free(&kept);
        kept = ferry_alloc(FERRY_F32, given.shape, FERRY_COL_MAJOR | FERRY_PITCHED, FERRY_AUTO);
        ferry_mex_keep(&kept);
        ferry_mex_check(ferry_copy(kept, given, nullptr));
    }
    if (!kept.data || kept.shape.dim[2] != elements)
        ferry_mex_check(
            ferry_fail(FERRY_SHAPE_MISMATCH, "tof needs one page for each column of rf"));
    return kept;
}

FERRY_MEX(call) {
    const ferry_view rf = ferry_mex_input(call, 0, FERRY_I16, 3);
    const int64_t samples = rf.shape.dim[0], elements = rf.shape.dim[1], frames = rf.shape.dim[2];
    const ferry_view tof = table_for(ferry_mex_input(call, 1, 0, 3), elements);
    const Probe probe = {float(ferry_mex_scalar(call, 2)), float(ferry_mex_scalar(call, 3)),
                         float(ferry_mex_scalar(call, 4))};

    int64_t length = 2;
    while (length < samples) length *= 2;
    const ferry_view spectra =
        ferry_alloc(FERRY_C64, FERRY_SHAPE(length, elements, frames), FERRY_COL_MAJOR, tof.place);
    ferry_fft_options along_samples = {};
    along_samples.naxes = 1;
    ferry_mex_check(ferry_fft(spectra, rf, &along_samples, nullptr));
    ferry_mex_check(FERRY_LAUNCH(keep_negative_frequencies, spectra, nullptr, spectra));
    along_samples.kind = FERRY_FFT_INVERSE;
    ferry_mex_check(ferry_fft(spectra, spectra, &along_samples, nullptr));
    const ferry_view iq = ferry_slice(spectra, 0, 0, samples, 1);
    ferry_mex_check(FERRY_LAUNCH(demodulate, iq, nullptr, iq, probe));

    const ferry_shape shape = FERRY_SHAPE(tof.shape.dim[0], tof.shape.dim[1], frames);
    const ferry_view images = ferry_alloc(FERRY_C64, shape, FERRY_COL_MAJOR, tof.place);
    ferry_mex_check(FERRY_LAUNCH(delay_and_sum, images, nullptr, images, iq, tof, probe));
    ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, FERRY_C64, shape), images, nullptr));
}
