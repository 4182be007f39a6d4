package projection

// These are the Gateway API's types as far as a Canary can fill them in. Any other field
// of a live HTTPRoute is one that Flagger drops.

type httpRoute struct {
	ParentRefs []parentRef `json:"parentRefs,omitempty"`
	Hostnames  []string    `json:"hostnames,omitempty"`
	Rules      []httpRule  `json:"rules,omitempty"`
}

type parentRef struct {
	objectRef
	SectionName string `json:"sectionName,omitempty"`
}

type objectRef struct {
	// Group is a pointer, since "" is the core group and not the default of a parent.
	Group     *string `json:"group,omitempty"`
	Kind      string  `json:"kind,omitempty"`
	Namespace string  `json:"namespace,omitempty"`
	Name      string  `json:"name"`
	Port      int32   `json:"port,omitempty"`
}

type httpRule struct {
	Name        string        `json:"name,omitempty"`
	Matches     []httpMatch   `json:"matches,omitempty"`
	Filters     []httpFilter  `json:"filters,omitempty"`
	BackendRefs []httpBackend `json:"backendRefs,omitempty"`
	Timeouts    struct {
		Request        string `json:"request,omitempty"`
		BackendRequest string `json:"backendRequest,omitempty"`
	} `json:"timeouts"`
}

type httpBackend struct {
	objectRef
	Weight *int `json:"weight,omitempty"`
}

type httpMatch struct {
	Path        valueMatch   `json:"path"`
	Method      string       `json:"method,omitempty"`
	Headers     []valueMatch `json:"headers,omitempty"`
	QueryParams []valueMatch `json:"queryParams,omitempty"`
}

// valueMatch tests a path, which has no name, a header or a query parameter.
type valueMatch struct {
	Type  string `json:"type,omitempty"`
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
}

// The types of a valueMatch, and of a pathRewrite.
const (
	matchExact  = "Exact"
	matchPrefix = "PathPrefix"
	matchRegex  = "RegularExpression"

	replacePrefix   = "ReplacePrefixMatch"
	replaceFullPath = "ReplaceFullPath"
)

type httpFilter struct {
	Type            string          `json:"type"`
	RequestHeaders  *headerModifier `json:"requestHeaderModifier,omitempty"`
	ResponseHeaders *headerModifier `json:"responseHeaderModifier,omitempty"`
	Rewrite         *urlRewrite     `json:"urlRewrite,omitempty"`
	Mirror          *requestMirror  `json:"requestMirror,omitempty"`
	CORS            *corsFilter     `json:"cors,omitempty"`
}

type headerModifier struct {
	Set    []header `json:"set,omitempty"`
	Add    []header `json:"add,omitempty"`
	Remove []string `json:"remove,omitempty"`
}

type header struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type urlRewrite struct {
	Hostname string      `json:"hostname,omitempty"`
	Path     pathRewrite `json:"path"`
}

type pathRewrite struct {
	Type     string `json:"type,omitempty"`
	FullPath string `json:"replaceFullPath,omitempty"`
	Prefix   string `json:"replacePrefixMatch,omitempty"`
}

type requestMirror struct {
	BackendRef objectRef `json:"backendRef"`
}

type corsFilter struct {
	AllowOrigins     []string `json:"allowOrigins,omitempty"`
	AllowMethods     []string `json:"allowMethods,omitempty"`
	AllowHeaders     []string `json:"allowHeaders,omitempty"`
	ExposeHeaders    []string `json:"exposeHeaders,omitempty"`
	AllowCredentials bool     `json:"allowCredentials,omitempty"`
	MaxAge           int      `json:"maxAge,omitempty"`
}
