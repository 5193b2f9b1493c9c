// Import this before `ws`. Next.js 15 bundles an empty module in place of the optional addon of `ws`, which then fails
// with "mask is not a function". This variable tells `ws`, as it loads, not to look for the addon.
if (process.env.NEXT_RUNTIME) process.env.WS_NO_BUFFER_UTIL ??= '1';
