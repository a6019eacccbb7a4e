import { playwright } from '@vitest/browser-playwright';
import { defineConfig } from 'vitest/config';

const conditions = ['deixis-source'];
const shared = { testTimeout: 120_000, hookTimeout: 120_000, fileParallelism: false };
const gpuTests = ['packages/**/*.gpu.test.ts'];
const inNode = { ssr: { resolve: { conditions: [...conditions, 'node'] } } };

export default defineConfig({
  test: {
    projects: [
      {
        ...inNode,
        test: { ...shared, name: 'unit', include: ['{packages,apps}/**/*.test.ts'], exclude: ['**/node_modules', ...gpuTests] },
      },
      { ...inNode, test: { ...shared, name: 'dawn', include: gpuTests } },
      {
        resolve: { conditions: [...conditions, 'browser'] },
        test: {
          ...shared,
          name: 'chromium',
          include: gpuTests,
          browser: {
            enabled: true,
            headless: true,
            screenshotFailures: false,
            instances: [{ browser: 'chromium' }],
            provider: playwright({
              launchOptions: { executablePath: process.env.CHROME_PATH, args: ['--enable-unsafe-webgpu'] },
            }),
          },
        },
      },
    ],
  },
});
