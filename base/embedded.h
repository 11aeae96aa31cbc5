// Source files that the build puts inside the program (EMBEDDED in Makefile.am).
#pragma once

#include <string.h>

typedef struct {
    const char *path; // from the top of the source tree
    const char *text;
} EmbeddedFile;

// Ends with a null path.
extern const EmbeddedFile embedded_files[];

static inline const char *embedded_text(const char *path) {
    const EmbeddedFile *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    return file->text;
}
