/* These keep one copy of a function, or of a loop's body, where more would add to a page's download and save no time.
 */
#ifndef HX_COMPACT_H
#define HX_COMPACT_H

#define HX_OUTLINE __attribute__((noinline))
#define HX_ROLLED _Pragma("GCC unroll 1")

#endif
