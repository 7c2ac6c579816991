#include "frame/unpack.h"

static size_t unpack_scalar(const uint8_t *frames, size_t count, uint8_t *data, uint8_t *ids)
{
    for (size_t n = 0; n < count; n++, frames += SL_FRAME_SIZE, data += SL_FRAME_DATA) {
        unsigned id_bits = 0;

        memcpy(data, frames, SL_FRAME_SIZE);
        for (unsigned k = 0; k < 8; k++) {
            unsigned byte = frames[2 * k];

            if (byte == 0xff)
                return n;
            id_bits |= (byte & 1) << k;
            data[2 * k] = (uint8_t)((byte & 0xfe) | sl_bit(frames[15], k));
        }
        ids[n] = (uint8_t)id_bits;
    }
    return count;
}

/* Lets a narrower version go on from frame `done`. */
SL_INLINE size_t finish_with(sl_unpack_fn *unpack, size_t done, const uint8_t *frames, size_t count,
                             uint8_t *data, uint8_t *ids)
{
    return done + unpack(frames + done * SL_FRAME_SIZE, count - done, data + done * SL_FRAME_DATA,
                         ids + done);
}

#if defined(__x86_64__)
#include <immintrin.h>

/* A frame is eight 16-bit lanes. Multiplying the last one by these moves auxiliary bit k to the
 * top of lane k. */
#define AUXILIARY_SHIFTS 128, 64, 32, 16, 8, 4, 2, 1

SL_INLINE __m128i restore_sse2(__m128i frame)
{
    __m128i last = _mm_shuffle_epi32(_mm_shufflehi_epi16(frame, 0xff), 0xff);
    __m128i bits = _mm_srli_epi16(_mm_mullo_epi16(last, _mm_setr_epi16(AUXILIARY_SHIFTS)), 15);

    return _mm_or_si128(_mm_and_si128(frame, _mm_set1_epi16(-2)), bits);
}

static size_t unpack_sse2(const uint8_t *frames, size_t count, uint8_t *data, uint8_t *ids)
{
    const __m128i low = _mm_set1_epi16(0xff);
    size_t n = 0;

    for (; n + 2 <= count; n += 2) {
        const __m128i *in = (const __m128i *)(frames + n * SL_FRAME_SIZE);
        uint8_t *out = data + n * SL_FRAME_DATA;
        __m128i first = _mm_loadu_si128(in), second = _mm_loadu_si128(in + 1);
        __m128i even = _mm_packus_epi16(_mm_and_si128(first, low), _mm_and_si128(second, low));
        uint16_t id_bits = (uint16_t)_mm_movemask_epi8(_mm_slli_epi16(even, 7));

        if (_mm_movemask_epi8(_mm_cmpeq_epi8(even, _mm_set1_epi8(-1))))
            break;
        memcpy(ids + n, &id_bits, sizeof id_bits);
        _mm_storeu_si128((__m128i *)out, restore_sse2(first));
        _mm_storeu_si128((__m128i *)(out + SL_FRAME_DATA), restore_sse2(second));
    }
    return finish_with(unpack_scalar, n, frames, count, data, ids);
}

#define AVX2 __attribute__((target("avx2")))

AVX2 SL_INLINE void store_restored_avx2(uint8_t *out, __m256i frames)
{
    __m256i last = _mm256_shuffle_epi8(frames, _mm256_set1_epi16(0x0f0e));
    __m256i shifts = _mm256_setr_epi16(AUXILIARY_SHIFTS, AUXILIARY_SHIFTS);
    __m256i bits = _mm256_srli_epi16(_mm256_mullo_epi16(last, shifts), 15);
    __m256i data = _mm256_or_si256(_mm256_and_si256(frames, _mm256_set1_epi16(-2)), bits);

    _mm_storeu_si128((__m128i *)out, _mm256_castsi256_si128(data));
    _mm_storeu_si128((__m128i *)(out + SL_FRAME_DATA), _mm256_extracti128_si256(data, 1));
}

AVX2 static size_t unpack_avx2(const uint8_t *frames, size_t count, uint8_t *data, uint8_t *ids)
{
    const __m256i low = _mm256_set1_epi16(0xff);
    size_t n = 0;

    for (; n + 4 <= count; n += 4) {
        const __m256i *in = (const __m256i *)(frames + n * SL_FRAME_SIZE);
        __m256i first = _mm256_loadu_si256(in), second = _mm256_loadu_si256(in + 1);
        __m256i mixed =
            _mm256_packus_epi16(_mm256_and_si256(first, low), _mm256_and_si256(second, low));
        __m256i even = _mm256_permute4x64_epi64(mixed, _MM_SHUFFLE(3, 1, 2, 0));
        uint32_t id_bits = (uint32_t)_mm256_movemask_epi8(_mm256_slli_epi16(even, 7));

        if (_mm256_movemask_epi8(_mm256_cmpeq_epi8(even, _mm256_set1_epi8(-1))))
            break;
        memcpy(ids + n, &id_bits, sizeof id_bits);
        store_restored_avx2(data + n * SL_FRAME_DATA, first);
        store_restored_avx2(data + (n + 2) * SL_FRAME_DATA, second);
    }
    _mm256_zeroupper();
    return finish_with(unpack_sse2, n, frames, count, data, ids);
}

sl_unpack_fn *sl_unpack_for(enum sl_vector_level limit)
{
    if (limit >= SL_VECTOR_AVX2 && __builtin_cpu_supports("avx2"))
        return unpack_avx2;
    return limit >= SL_VECTOR_BASE ? unpack_sse2 : unpack_scalar;
}

#elif defined(__aarch64__)
#include <arm_neon.h>

/* A frame is eight 16-bit lanes, and auxiliary bit k is bit 8 + k of the last one. */
SL_INLINE uint8x16_t restore_neon(uint8x16_t frame)
{
    const int16x8_t shifts = {-8, -9, -10, -11, -12, -13, -14, -15};
    uint16x8_t lanes = vreinterpretq_u16_u8(frame);
    uint16x8_t bits = vshlq_u16(vdupq_laneq_u16(lanes, 7), shifts);

    return vreinterpretq_u8_u16(vbslq_u16(vdupq_n_u16(1), bits, lanes));
}

static size_t unpack_neon(const uint8_t *frames, size_t count, uint8_t *data, uint8_t *ids)
{
    const int8x16_t places = {0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7};
    size_t n = 0;

    for (; n + 2 <= count; n += 2) {
        uint8x16_t first = vld1q_u8(frames + n * SL_FRAME_SIZE);
        uint8x16_t second = vld1q_u8(frames + (n + 1) * SL_FRAME_SIZE);
        uint8x16_t even = vuzp1q_u8(first, second);
        uint8x16_t id_bits = vshlq_u8(vandq_u8(even, vdupq_n_u8(1)), places);

        if (vmaxvq_u8(even) == 0xff)
            break;
        ids[n] = vaddv_u8(vget_low_u8(id_bits));
        ids[n + 1] = vaddv_u8(vget_high_u8(id_bits));
        vst1q_u8(data + n * SL_FRAME_DATA, restore_neon(first));
        vst1q_u8(data + (n + 1) * SL_FRAME_DATA, restore_neon(second));
    }
    return finish_with(unpack_scalar, n, frames, count, data, ids);
}

sl_unpack_fn *sl_unpack_for(enum sl_vector_level limit)
{
    return limit >= SL_VECTOR_BASE ? unpack_neon : unpack_scalar;
}

#else

sl_unpack_fn *sl_unpack_for(enum sl_vector_level limit)
{
    (void)limit;
    return unpack_scalar;
}

#endif
