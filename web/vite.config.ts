import { defineConfig } from "vite";

export default defineConfig({
  // Relative URLs keep the page working behind a proxy's path prefix.
  base: "./",
  publicDir: false,
  build: {
    cssCodeSplit: false,
    modulePreload: false,
    rollupOptions: {
      // The server embeds exactly index.html, app.js and app.css, by name.
      output: {
        entryFileNames: "app.js",
        assetFileNames: "app[extname]",
        inlineDynamicImports: true,
      },
    },
  },
});
