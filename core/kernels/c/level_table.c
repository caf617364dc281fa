#include "kernels/table/levels.h"

void fv_level_table_c(const void *data, int32_t begin, int32_t end)
{
    for (int32_t index = begin; index < end; index++)
        fv_make_level_table(data, index);
}
