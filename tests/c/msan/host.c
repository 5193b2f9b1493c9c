/* MemorySanitizer calls this at the end of each report. */
unsigned report_count;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer chose the name. */
void __sanitizer_report_error_summary(const char *summary) {
  (void)summary;
  report_count++;
}
