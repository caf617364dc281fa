/* Puts every __shared__ variable in one range, so that it can be filled with junk. */
SECTIONS
{
    .fv_shared : ALIGN(64)
    {
        HIDDEN(fv_static_shared_begin = .);
        *(.bss.*9fv_shared*)
        . = ALIGN(64);
        HIDDEN(fv_static_shared_end = .);
    }
}
INSERT BEFORE .bss;
