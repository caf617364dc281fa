/* fuzz TARGET [libFuzzer's options and folders, as absolute paths] */
#include "fuzz.h"
#include "mutate.h"

#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    target = fuzz_start((*arguments)[1]);
    (*arguments)[1] = (*arguments)[0];
    ++*arguments;
    --*count;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_run(target, bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    if (!target->is_text || seed % 3 == 0)
        return LLVMFuzzerMutate(bytes, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) text = g_string_new_len((const char *)bytes, (gssize)size);
    fuzz_learn_text(text->str, random);
    fuzz_mutate_text(text, random);
    size = MIN(text->len, room);
    memcpy(bytes, text->str, size);
    return size;
}
