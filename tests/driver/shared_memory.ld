/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gathers the CF_SHARED variables, for poison.cpp. They are the only statics inside functions (_ZZ)
   in the files outside an archive (:*), which are the kernels'. */
SECTIONS {
    .cf_shared : ALIGN(64) {
        HIDDEN(cf_shared_begin = .);
        :*(.bss._ZZ*)
        HIDDEN(cf_shared_end = .);
    }
} INSERT BEFORE .bss;
