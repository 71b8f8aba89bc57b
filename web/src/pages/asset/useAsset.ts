import { type Reply, type Schemas, api, useApi } from "../../api/client";

export type Asset = Schemas["Description"];

export function useAsset(asset: string) {
  const ask = () => api.GET("/api/v1/assets/{asset}", { params: { path: { asset } } }) as Reply<Asset>;
  return useApi(["asset", asset], ask, { enabled: Boolean(asset) });
}
