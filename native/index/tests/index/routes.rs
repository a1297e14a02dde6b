//! Each framework's routes, and the tests that request them.

use patchbay_index::query::{Bounds, Filter};

use crate::support::Folder;

/// Every route, as `METHOD /path handler`, sorted.
fn routes(files: &[(&str, &str)]) -> Vec<String> {
    let folder = Folder::with(files.iter().copied());
    let mut workspace = folder.open();
    let mut query = workspace.query();
    let mut all = Vec::new();
    for def in query.search(Some("/"), &Filter::default()) {
        let symbol = query.symbol_with_routes(def);
        all.extend(symbol.routes.iter().map(|route| format!("{route} {}", symbol.qualified_name)));
    }
    all.sort();
    all
}

const FASTAPI: [(&str, &str); 2] = [
    (
        "items.py",
        "from fastapi import APIRouter\nrouter = APIRouter(prefix='/items')\n\
         @router.get('/{id}')\ndef read(id): ...\n@router.get('/new')\ndef blank(): ...\n\
         @router.post('/{id}')\ndef update(id): ...\n",
    ),
    (
        "main.py",
        "from fastapi import FastAPI\nimport items\napp = FastAPI()\napp.include_router(items.router, prefix='/v1')\n",
    ),
];

#[test]
fn fastapi_adds_prefixes_up() {
    assert_eq!(
        routes(&FASTAPI),
        ["GET /v1/items/new blank", "GET /v1/items/{id} read", "POST /v1/items/{id} update"]
    );
}

#[test]
fn a_url_finds_its_handler_and_a_test_that_requests_it_reaches_it() {
    let folder = Folder::with(FASTAPI);
    folder.write(
        "test_items.py",
        "def test_read(client):\n    client.get(f'/v1/items/{7}?full=1')\n\
         def test_update(client):\n    client.post('/v1/items/7')\n",
    );
    let mut workspace = folder.open();
    let mut query = workspace.query();
    for (url, expected) in [
        ("/v1/items/7", &["read", "update"][..]),
        ("POST http://localhost:8000/v1/items/7/", &["update"]),
        ("GET /v1/items/new", &["blank"]),
        ("/items/7/parts", &[]),
    ] {
        let found = query.search(Some(url), &Filter::default());
        assert_eq!(found.iter().map(|&def| query.qualified_name(def)).collect::<Vec<_>>(), expected, "{url}");
    }
    for (handler, test) in [("read", "test_read"), ("update", "test_update")] {
        let def = query.locate(handler).unwrap();
        let tests = query.impact(&[def], Bounds::at_depth(1)).tests;
        assert_eq!(tests.iter().map(|it| query.qualified_name(it.def)).collect::<Vec<_>>(), [test]);
    }
}

#[test]
fn flask_replaces_a_blueprints_prefix() {
    let app = "from flask import Blueprint, Flask\nbp = Blueprint('a', __name__, url_prefix='/old')\n\
               @bp.route('/<int:id>', methods=['GET', 'PUT'])\ndef item(id): ...\n\
               Flask(__name__).register_blueprint(bp, url_prefix='/new')\n";
    assert_eq!(routes(&[("app.py", app)]), ["GET /new/<int:id> item", "PUT /new/<int:id> item"]);
}

#[test]
fn django_includes_modules_and_routers() {
    let shop = "from django.urls import include, path\nfrom rest_framework.routers import DefaultRouter\n\
                def detail(request): ...\nclass Users: ...\nrouter = DefaultRouter()\nrouter.register('users', Users)\n\
                urlpatterns = [path('items/<int:pk>/', detail), path('api/', include(router.urls))]\n";
    let root = "from django.urls import include, path\nurlpatterns = [path('shop/', include('shop.urls'))]\n";
    assert_eq!(
        routes(&[("shop/urls.py", shop), ("site/urls.py", root)]),
        ["/shop/api/users/* Users", "/shop/items/<int:pk>/ detail"]
    );
}

#[test]
fn a_set_of_views_has_its_own_and_its_inherited_actions() {
    let urls = "from rest_framework.decorators import action\n\
                class Base:\n    @action(detail=True)\n    def download(self): ...\n    @action(detail=True)\n    def find(self): ...\n\
                class Other:\n    @action(detail=True)\n    def unrelated(self): ...\n\
                class Files(Base):\n    @action(detail=False, url_path='by-name')\n    def find(self): ...\n\
                router = Router()\nrouter.register('files', Files)\n";
    assert_eq!(
        routes(&[("urls.py", urls)]),
        ["/files/* Files", "/files/by-name Files.find", "/files/{pk}/download Base.download"]
    );
}

#[test]
fn express_mounts_routers_of_other_files() {
    let books = "import express from 'express';\nconst router = express.Router();\nfunction read() {}\nfunction add() {}\n\
                 router.get('/:id', read);\nrouter.route('/new').post(add);\nexport default router;\n";
    let app = "import express from 'express';\nimport books from './books';\nconst app = express();\napp.use('/books', books);\n";
    assert_eq!(
        routes(&[("books.js", books), ("app.js", app)]),
        ["GET /books/:id read", "POST /books/new add"]
    );
}

#[test]
fn nestjs_and_spring_put_the_class_before_the_method() {
    let nest = "import { Controller, Get } from '@nestjs/common';\n@Controller({ path: 'cats' })\nexport class Cats {\n  @Get(':id')\n  one() {}\n}\n";
    assert_eq!(routes(&[("cats.ts", nest)]), ["GET /cats/:id Cats.one"]);
    let spring = "import org.springframework.web.bind.annotation.*;\n@RequestMapping(\"/cats\")\nclass Cats {\n  \
                  @PostMapping(path = \"/{id}\")\n  void save() {}\n}\n";
    assert_eq!(routes(&[("Cats.java", spring)]), ["POST /cats/{id} Cats.save"]);
}

#[test]
fn next_routes_by_folders() {
    let files = [
        ("package.json", r#"{"dependencies": {"next": "16"}}"#),
        ("app/(shop)/api/items/[id]/route.ts", "export function GET() {}\nfunction helper() {}\n"),
    ];
    assert_eq!(routes(&files), ["GET /api/items/[id] GET"]);
}

#[test]
fn angular_nests_children_and_files_that_it_loads_lazily() {
    let text = "import { Routes } from '@angular/router';\nclass Detail {}\n\
                export const routes: Routes = [{ path: 'shop', children: [{ path: ':id', component: Detail }] },\n\
                { path: 'user', loadChildren: () => import('./user') }];\n";
    let user = "class Profile {}\nexport default [{ path: ':name', component: Profile }];\n";
    assert_eq!(
        routes(&[("routes.ts", text), ("user.ts", user)]),
        ["/shop/:id Detail", "/user/:name Profile"]
    );
}

#[test]
fn django_takes_a_router_that_is_spread_into_a_list() {
    let urls = "from django.urls import include, path\ndef ping(request): ...\nclass Users: ...\n\
                router = Router()\nrouter.register('users', Users)\n\
                urlpatterns = [path('api/', include([path('ping/', ping), *router.urls]))]\n";
    assert_eq!(routes(&[("urls.py", urls)]), ["/api/ping/ ping", "/api/users/* Users"]);
}

#[test]
fn go_routes_by_pattern_group_and_function() {
    let main = r#"package main
import ("net/http"; "github.com/gin-gonic/gin"; "github.com/go-chi/chi/v5")
func plain() {}
func grouped() {}
func nested() {}
func main() {
	http.HandleFunc("GET /plain/{id}", plain)
	http.HandleFunc("GET /{$}", plain)
	held := logged(plain)
	http.Handle("/under/", held)
	v1 := gin.New().Group("/v1")
	v1.POST("/items", grouped)
	chi.NewRouter().Route("/books", func(r chi.Router) { r.Put("/{id}", nested) })
}
"#;
    assert_eq!(
        routes(&[("main.go", main)]),
        [
            "/under/* plain",
            "GET / plain",
            "GET /plain/{id} plain",
            "POST /v1/items grouped",
            "PUT /books/{id} nested"
        ]
    );
}

#[test]
fn axum_nests_the_router_that_a_function_returns() {
    let main = r#"use axum::{Router, routing::get};
fn list() {}
fn add() {}
fn users() -> Router { Router::new().route("/users", get(list).post(add)) }
fn main() { Router::new().nest("/api", users()); }
"#;
    let files =
        [("Cargo.toml", "[package]\nname = 'a'\n[dependencies]\naxum = '0.8'\n"), ("src/main.rs", main)];
    assert_eq!(routes(&files), ["GET /api/users list", "POST /api/users add"]);
}

#[test]
fn a_prefix_is_joined_from_constants_and_what_code_computes_is_marked() {
    let app = "from fastapi import APIRouter, FastAPI\nBASE = '/organizers'\ntags = APIRouter(prefix=f'{BASE}/tags')\n\
               @tags.get(BASE + '/{id}')\ndef read(id): ...\nFastAPI().include_router(tags, prefix=settings.api)\n";
    assert_eq!(routes(&[("app.py", app)]), ["GET /…/organizers/tags/organizers/{id} read"]);
    let folder = Folder::with([("app.py", app)]);
    let found =
        folder.open().query().search(Some("/api/v1/organizers/tags/organizers/7"), &Filter::default());
    assert_eq!(found.len(), 1);
}

#[test]
fn aspnet_routes_by_attribute_and_by_call() {
    let controller = r#"using Microsoft.AspNetCore.Mvc;
[Route("api/[controller]")]
public class OrdersController : ControllerBase {
    [HttpGet("{id}")] public void Read(int id) {}
    [HttpPost] public void Add() {}
}
"#;
    let program = "var app = WebApplication.Create();\nvar items = app.MapGroup(\"/items\");\n\
                   items.MapDelete(\"/{id}\", Items.Remove);\nstatic class Items { public static void Remove() {} }\n";
    assert_eq!(
        routes(&[("OrdersController.cs", controller), ("Program.cs", program)]),
        [
            "DELETE /items/{id} Items.Remove",
            "GET /api/Orders/{id} OrdersController.Read",
            "POST /api/Orders OrdersController.Add"
        ]
    );
}

#[test]
fn laravel_adds_up_groups_and_symfony_its_attributes() {
    let web = r"<?php
use Illuminate\Support\Facades\Route;
class Books { function index() {} function ban() {} }
Route::prefix('admin')->group(function () {
    Route::post('/books/{id}/ban', [Books::class, 'ban']);
});
Route::resource('books', Books::class);
";
    assert_eq!(
        routes(&[("routes/web.php", web)]),
        ["GET /books Books.index", "POST /admin/books/{id}/ban Books.ban"]
    );
    let blog = r"<?php
use Symfony\Component\Routing\Attribute\Route;
#[Route('/blog')]
class Blog {
    #[Route('/{slug}', name: 'post', methods: ['GET'])]
    function show() {}
}
";
    assert_eq!(routes(&[("src/Blog.php", blog)]), ["GET /blog/{slug} Blog.show"]);
}

#[test]
fn rails_nests_resources_in_namespaces() {
    let drawn = "Rails.application.routes.draw do\n  root 'admin/posts#index'\n  get '/top(/:days)' => 'admin/posts#new'\n  namespace :admin do\n    \
                 resources :posts, only: [:index, :show] do\n      member { post :hide }\n    end\n  end\nend\n";
    let posts = "class Admin::PostsController\n  def index; end\n  def show; end\n  def hide; end\n  def new; end\nend\n";
    assert_eq!(
        routes(&[("config/routes.rb", drawn), ("app/controllers/admin/posts_controller.rb", posts)]),
        [
            "GET / Admin.PostsController.index",
            "GET /admin/posts Admin.PostsController.index",
            "GET /admin/posts/:id Admin.PostsController.show",
            "GET /top Admin.PostsController.new",
            "GET /top/:days Admin.PostsController.new",
            "POST /admin/posts/:id/hide Admin.PostsController.hide"
        ]
    );
}
