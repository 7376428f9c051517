/* Included in every file that gcc compiles. gcc expands __builtin_memcpy and its kin in line with
 * no hook, whatever -fno-builtin says, and libstdc++ builds std::copy, std::fill and std::equal on
 * them. Under names that gcc does not know they stay calls, which the probe sees. */
#if !defined DEADHEAT_KEEP_CALLS_H && !defined __ASSEMBLER__
#define DEADHEAT_KEEP_CALLS_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

#define DEADHEAT_CALLS(name) __asm__(#name) __attribute__((__nothrow__))
void *__deadheat_memcpy(void *, const void *, __SIZE_TYPE__) DEADHEAT_CALLS(memcpy);
void *__deadheat_mempcpy(void *, const void *, __SIZE_TYPE__) DEADHEAT_CALLS(mempcpy);
void *__deadheat_memmove(void *, const void *, __SIZE_TYPE__) DEADHEAT_CALLS(memmove);
void *__deadheat_memset(void *, int, __SIZE_TYPE__) DEADHEAT_CALLS(memset);
int __deadheat_memcmp(const void *, const void *, __SIZE_TYPE__) DEADHEAT_CALLS(memcmp);
char *__deadheat_strcpy(char *, const char *) DEADHEAT_CALLS(strcpy);
int __deadheat_strcmp(const char *, const char *) DEADHEAT_CALLS(strcmp);
int __deadheat_strncmp(const char *, const char *, __SIZE_TYPE__) DEADHEAT_CALLS(strncmp);
#undef DEADHEAT_CALLS

#ifdef __cplusplus
}
#endif

/* With parameters, so that __has_builtin still sees the names. */
#define __builtin_memcpy(...) __deadheat_memcpy(__VA_ARGS__)
#define __builtin_mempcpy(...) __deadheat_mempcpy(__VA_ARGS__)
#define __builtin_memmove(...) __deadheat_memmove(__VA_ARGS__)
#define __builtin_memset(...) __deadheat_memset(__VA_ARGS__)
#define __builtin_strcpy(...) __deadheat_strcpy(__VA_ARGS__)

/* For sources that define _FORTIFY_SOURCE themselves. */
#define __builtin___memcpy_chk(to, from, size, room) __deadheat_memcpy(to, from, size)
#define __builtin___memmove_chk(to, from, size, room) __deadheat_memmove(to, from, size)
#define __builtin___memset_chk(to, byte, size, room) __deadheat_memset(to, byte, size)

/* A comparison may be part of a constant expression. */
#if defined __cplusplus && __GNUC__ >= 9
#define DEADHEAT_UNLESS_CONSTANT(folded, call) (__builtin_is_constant_evaluated() ? folded : call)
#else
#define DEADHEAT_UNLESS_CONSTANT(folded, call) (__builtin_constant_p(folded) ? folded : call)
#endif
#define __builtin_memcmp(...) \
  DEADHEAT_UNLESS_CONSTANT(__builtin_memcmp(__VA_ARGS__), __deadheat_memcmp(__VA_ARGS__))
#define __builtin_strcmp(...) \
  DEADHEAT_UNLESS_CONSTANT(__builtin_strcmp(__VA_ARGS__), __deadheat_strcmp(__VA_ARGS__))
#define __builtin_strncmp(...) \
  DEADHEAT_UNLESS_CONSTANT(__builtin_strncmp(__VA_ARGS__), __deadheat_strncmp(__VA_ARGS__))

#endif
