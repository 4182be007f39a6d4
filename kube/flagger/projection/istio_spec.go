package projection

// These are Istio's types as far as a Canary can fill them in. Any other field of a live
// object is one that Flagger drops.

type virtualService struct {
	Hosts    []string     `json:"hosts,omitempty"`
	Gateways []string     `json:"gateways,omitempty"`
	HTTP     []istioRoute `json:"http,omitempty"`
	TCP      []istioRoute `json:"tcp,omitempty"`
	// TLS is read for its backends. Flagger writes none.
	TLS []istioRoute `json:"tls,omitempty"`
}

type istioRoute struct {
	Name    string         `json:"name,omitempty"`
	Match   []requestMatch `json:"match,omitempty"`
	Route   []istioBackend `json:"route,omitempty"`
	Rewrite *rewrite       `json:"rewrite,omitempty"`
	Timeout string         `json:"timeout,omitempty"`
	Retries *retries       `json:"retries,omitempty"`
	CORS    *corsPolicy    `json:"corsPolicy,omitempty"`
	Headers *headers       `json:"headers,omitempty"`
}

type istioBackend struct {
	Destination struct {
		Host   string `json:"host"`
		Subset string `json:"subset,omitempty"`
		Port   struct {
			Number int32 `json:"number,omitempty"`
		} `json:"port"`
	} `json:"destination"`
	Weight int `json:"weight,omitempty"`
}

type requestMatch struct {
	Name            string                 `json:"name,omitempty"`
	URI             stringMatch            `json:"uri,omitzero"`
	IgnoreURICase   bool                   `json:"ignoreUriCase,omitempty"`
	Scheme          stringMatch            `json:"scheme,omitzero"`
	Method          stringMatch            `json:"method,omitzero"`
	Authority       stringMatch            `json:"authority,omitzero"`
	Headers         map[string]stringMatch `json:"headers,omitempty"`
	WithoutHeaders  map[string]stringMatch `json:"withoutHeaders,omitempty"`
	QueryParams     map[string]stringMatch `json:"queryParams,omitempty"`
	Port            int32                  `json:"port,omitempty"`
	SourceLabels    map[string]string      `json:"sourceLabels,omitempty"`
	SourceNamespace string                 `json:"sourceNamespace,omitempty"`
	Gateways        []string               `json:"gateways,omitempty"`
}

type stringMatch struct {
	Exact  string `json:"exact,omitempty"`
	Prefix string `json:"prefix,omitempty"`
	Suffix string `json:"suffix,omitempty"`
	Regex  string `json:"regex,omitempty"`
}

type rewrite struct {
	URI       string `json:"uri,omitempty"`
	Authority string `json:"authority,omitempty"`
	// Type is for Gateway API alone.
	Type string `json:"type,omitempty"`
}

type retries struct {
	Attempts      int    `json:"attempts"`
	PerTryTimeout string `json:"perTryTimeout,omitempty"`
	RetryOn       string `json:"retryOn,omitempty"`
}

type corsPolicy struct {
	AllowOrigin      []string      `json:"allowOrigin,omitempty"`
	AllowOrigins     []stringMatch `json:"allowOrigins,omitempty"`
	AllowMethods     []string      `json:"allowMethods,omitempty"`
	AllowHeaders     []string      `json:"allowHeaders,omitempty"`
	ExposeHeaders    []string      `json:"exposeHeaders,omitempty"`
	MaxAge           string        `json:"maxAge,omitempty"`
	AllowCredentials bool          `json:"allowCredentials,omitempty"`
}

type headers struct {
	Request  *headerChanges `json:"request,omitempty"`
	Response *headerChanges `json:"response,omitempty"`
}

type headerChanges struct {
	Set    map[string]string `json:"set,omitempty"`
	Add    map[string]string `json:"add,omitempty"`
	Remove []string          `json:"remove,omitempty"`
}

type destinationRule struct {
	Host          string         `json:"host"`
	TrafficPolicy *trafficPolicy `json:"trafficPolicy"`
	Subsets       []struct {
		Name          string         `json:"name"`
		TrafficPolicy *trafficPolicy `json:"trafficPolicy"`
	} `json:"subsets"`
}

// trafficPolicy has the fields that the Canary's CRD admits and Flagger also passes on.
// So connectionPool.tcp, portLevelSettings and httpQueryParameterName are not here.
type trafficPolicy struct {
	LoadBalancer   *loadBalancer `json:"loadBalancer,omitempty"`
	ConnectionPool *struct {
		HTTP *httpPool `json:"http,omitempty"`
	} `json:"connectionPool,omitempty"`
	OutlierDetection *outlierDetection `json:"outlierDetection,omitempty"`
	TLS              *clientTLS        `json:"tls,omitempty"`
}

type loadBalancer struct {
	Simple         string `json:"simple,omitempty"`
	ConsistentHash *struct {
		Header string `json:"httpHeaderName,omitempty"`
		Cookie *struct {
			Name string `json:"name"`
			Path string `json:"path,omitempty"`
			TTL  string `json:"ttl,omitempty"`
		} `json:"httpCookie,omitempty"`
		UseSourceIP     bool `json:"useSourceIp,omitempty"`
		MinimumRingSize int  `json:"minimumRingSize,omitempty"`
	} `json:"consistentHash,omitempty"`
	Locality locality `json:"localityLbSetting,omitzero"`
	Warmup   string   `json:"warmupDurationSecs,omitempty"`
}

type locality struct {
	Enabled    *bool `json:"enabled,omitempty"`
	Distribute []struct {
		From string         `json:"from,omitempty"`
		To   map[string]int `json:"to,omitempty"`
	} `json:"distribute,omitempty"`
	Failover []struct {
		From string `json:"from,omitempty"`
		To   string `json:"to,omitempty"`
	} `json:"failover,omitempty"`
}

type httpPool struct {
	H2UpgradePolicy          string `json:"h2UpgradePolicy,omitempty"`
	HTTP1MaxPendingRequests  int    `json:"http1MaxPendingRequests,omitempty"`
	HTTP2MaxRequests         int    `json:"http2MaxRequests,omitempty"`
	MaxRequestsPerConnection int    `json:"maxRequestsPerConnection,omitempty"`
	MaxRetries               int    `json:"maxRetries,omitempty"`
	IdleTimeout              string `json:"idleTimeout,omitempty"`
}

type outlierDetection struct {
	ConsecutiveErrors              int    `json:"consecutiveErrors,omitempty"`
	ConsecutiveGatewayErrors       *int   `json:"consecutiveGatewayErrors,omitempty"`
	Consecutive5xxErrors           *int   `json:"consecutive5xxErrors,omitempty"`
	ConsecutiveLocalOriginFailures *int   `json:"consecutiveLocalOriginFailures,omitempty"`
	SplitExternalLocalOriginErrors bool   `json:"splitExternalLocalOriginErrors,omitempty"`
	Interval                       string `json:"interval,omitempty"`
	BaseEjectionTime               string `json:"baseEjectionTime,omitempty"`
	MaxEjectionPercent             int    `json:"maxEjectionPercent,omitempty"`
	MinHealthPercent               int    `json:"minHealthPercent,omitempty"`
}

type clientTLS struct {
	Mode              string   `json:"mode,omitempty"`
	ClientCertificate string   `json:"clientCertificate,omitempty"`
	PrivateKey        string   `json:"privateKey,omitempty"`
	CACertificates    string   `json:"caCertificates,omitempty"`
	SubjectAltNames   []string `json:"subjectAltNames,omitempty"`
	SNI               string   `json:"sni,omitempty"`
}
