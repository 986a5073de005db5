package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// recipeShop is the HTTP API that the recipes call as "shop".
type recipeShop struct {
	*httptest.Server

	mu sync.Mutex
	// writes has a line for each POST and DELETE that it has accepted.
	writes []string
	// reads counts the GETs of each path.
	reads map[string]int
}

func startRecipeShop(t *testing.T) *recipeShop {
	shop := &recipeShop{reads: map[string]int{}}
	shop.Server = httptest.NewServer(shop)
	t.Cleanup(shop.Close)
	return shop
}

func (s *recipeShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodGet {
		s.reads[r.URL.Path]++
		s.read(w, r, s.reads[r.URL.Path])
		return
	}
	content := r.Body
	if file, _, err := r.FormFile("file"); err == nil {
		content = file
	}
	body, _ := io.ReadAll(content)
	isShippable := strings.Contains(string(body), `"item"`) && !strings.Contains(string(body), "piano")
	if r.URL.Path == "/shipments" && !isShippable {
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprint(w, `{"error": "no courier takes that"}`)
		return
	}
	s.writes = append(s.writes, strings.TrimSpace(fmt.Sprintf("%s %s %s", r.Method, r.URL.Path, body)))
	fmt.Fprintf(w, `{"id": "%c1"}`, r.URL.Path[1])
}

// read answers the nth GET of a path.
func (s *recipeShop) read(w http.ResponseWriter, r *http.Request, nth int) {
	switch r.URL.Path {
	case "/orders":
		listOrders(w, r, nth)
	case "/exports/e1":
		if nth == 1 {
			fmt.Fprint(w, `{"state": "running"}`)
			return
		}
		fmt.Fprint(w, `{"state": "done", "rows": 12}`)
	case "/invoices":
		const invoices = `[{"id": "a", "due": %q, "amount": "1.234,50 €"}, {"id": "b", "due": %q, "amount": "9,00 €"}, {"id": "c", "due": %q, "amount": "67,00 €"}]`
		daysAgo := func(days int) string { return time.Now().AddDate(0, 0, -days).Format(time.DateOnly) }
		fmt.Fprintf(w, invoices, daysAgo(20), daysAgo(3), daysAgo(40))
	case "/sales.csv":
		w.Header().Set("Content-Type", "text/csv")
		fmt.Fprint(w, "region,amount\nwest,0.1\neast,5\nwest,0.2\n")
	case "/tickets":
		fmt.Fprintf(w, `[{"id": %d, "subject": "older"}, {"id": %d, "subject": "newer"}]`, nth, nth+1)
	case "/charges":
		fmt.Fprintf(w, `[{"id": "charge of %s"}]`, r.URL.Query().Get("customer"))
	default:
		http.NotFound(w, r)
	}
}

// listOrders pages 250 orders in each of the four ways, and refuses the second request as one too many.
func listOrders(w http.ResponseWriter, r *http.Request, nth int) {
	const count, pageSize = 250, 100
	if nth == 2 {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	number := func(name string) int {
		n, _ := strconv.Atoi(r.URL.Query().Get(name))
		return n
	}
	first := max(number("cursor"), number("offset"), (number("page")-1)*pageSize)
	var orders []string
	for i := first; i < min(first+pageSize, count); i++ {
		orders = append(orders, fmt.Sprintf(`{"status": %q, "total": 0.1}`, []string{"open", "paid"}[i%2]))
	}
	next := "null"
	if first+pageSize < count {
		next = fmt.Sprintf(`"%d"`, first+pageSize)
		w.Header().Set("Link", fmt.Sprintf(`<http://%s/orders?offset=%d>; rel="next"`, r.Host, first+pageSize))
	}
	fmt.Fprintf(w, `{"data": [%s], "next": %s}`, strings.Join(orders, ","), next)
}

func (s *recipeShop) wantWrites(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.writes, want) {
		t.Errorf("the shop got %q, want %q", s.writes, want)
	}
}
