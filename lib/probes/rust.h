/* SPDX-License-Identifier: MIT */
/* Rust's two ways of mangling names. */
#ifndef LIB_PROBES_RUST_H
#define LIB_PROBES_RUST_H

#include <stdbool.h>
#include <stddef.h>

/* Write the path without its hash or generic arguments. False if it is not one that this knows. */
bool pms_rust_demangle(const char *linked, char *name, size_t size);

#endif
