const { join } = require('node:path');

// What React Native's own config sets. The framework itself is replaced by device/react-native.js.
module.exports = {
  cacheStores: ({ FileStore }) => [new FileStore({ root: join(__dirname, 'node_modules/.cache/metro') })],
  maxWorkers: 1,
  reporter: { update() {} },
  resolver: {
    useWatchman: false,
    resolverMainFields: ['react-native', 'browser', 'main'],
    unstable_conditionNames: ['react-native'],
    resolveRequest: (context, name, platform) =>
      context.resolveRequest(
        context,
        name === 'react-native' ? join(__dirname, 'device/react-native.js') : name,
        platform,
      ),
  },
};
