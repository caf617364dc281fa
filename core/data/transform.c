#include <fovea/image.h>

#include <math.h>

fv_transform fv_transform_identity(void)
{
    return (fv_transform){{1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

fv_transform fv_transform_between(fv_rect from, fv_rect to)
{
    const double scale_x = (double)to.width / from.width;
    const double scale_y = (double)to.height / from.height;
    return (fv_transform){
        {scale_x, 0, to.x - from.x * scale_x, 0, scale_y, to.y - from.y * scale_y, 0, 0, 1}};
}

fv_transform fv_transform_chain(const fv_transform *first, const fv_transform *second)
{
    fv_transform product = {{0}};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            for (int k = 0; k < 3; k++)
                product.m[row * 3 + column] += second->m[row * 3 + k] * first->m[k * 3 + column];
        }
    }
    return product;
}

static double cofactor(const double *m, int row, int column)
{
    const int top = (row + 1) % 3 * 3, bottom = (row + 2) % 3 * 3;
    const int left = (column + 1) % 3, right = (column + 2) % 3;
    return m[top + left] * m[bottom + right] - m[top + right] * m[bottom + left];
}

bool fv_transform_invert(const fv_transform *map, fv_transform *inverse)
{
    const fv_transform given = *map;
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += given.m[column] * cofactor(given.m, 0, column);
    if (!isnormal(determinant))
        return false;
    for (int i = 0; i < 9; i++)
        inverse->m[i] = cofactor(given.m, i % 3, i / 3) / determinant;
    return true;
}

fv_point fv_transform_point(const fv_transform *map, fv_point point)
{
    const double *m = map->m;
    const double depth = m[6] * point.x + m[7] * point.y + m[8];
    return (fv_point){(m[0] * point.x + m[1] * point.y + m[2]) / depth,
                      (m[3] * point.x + m[4] * point.y + m[5]) / depth};
}

fv_box fv_transform_box(const fv_transform *map, fv_box box)
{
    const fv_point corners[] = {
        {box.x0, box.y0}, {box.x1, box.y0}, {box.x0, box.y1}, {box.x1, box.y1}};
    fv_box around = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        const fv_point corner = fv_transform_point(map, corners[i]);
        around.x0 = fminf(around.x0, (float)corner.x);
        around.y0 = fminf(around.y0, (float)corner.y);
        around.x1 = fmaxf(around.x1, (float)corner.x);
        around.y1 = fmaxf(around.y1, (float)corner.y);
    }
    return around;
}
