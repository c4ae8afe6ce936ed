use domain::brand::Brand;
use domain::category::Categories;

use super::prelude::*;

pub fn routes() -> OpenApiRouter<Engine> {
    OpenApiRouter::new().routes(routes!(get_brand, put_brand)).routes(routes!(get_categories, put_categories))
}

/// Read the brand
///
/// An organisation that has set none has `default`'s. Needs the scope `read`.
#[utoipa::path(get, path = "/brand", tag = "Organisations", responses((status = 200, body = Brand)))]
async fn get_brand(Call(engine, caller): Call) -> Answer<Json<Brand>> {
    Ok(Json(engine.brand(&caller)?.brand))
}

/// Replace the brand
///
/// It also applies to mail that is still queued. Needs the scope `admin`.
#[utoipa::path(put, path = "/brand", tag = "Organisations", request_body = Brand, responses((status = 200, body = Brand)))]
async fn put_brand(Call(engine, caller): Call, Body(brand): Body<Brand>) -> Answer<Json<Brand>> {
    Ok(Json(engine.save_brand(&caller, brand).await?))
}

/// Read the categories that the organisation has added or renamed
///
/// Needs the scope `read`.
#[utoipa::path(get, path = "/categories", tag = "Organisations", responses((status = 200, body = Categories)))]
async fn get_categories(Call(engine, caller): Call) -> Answer<Json<Categories>> {
    Ok(Json(engine.own_categories(&caller).await?))
}

/// Replace the categories that the organisation has added or renamed
///
/// One that a live template is in cannot be removed. Needs the scope `admin`.
#[utoipa::path(put, path = "/categories", tag = "Organisations", request_body = Categories,
    responses((status = 200, body = Categories)))]
async fn put_categories(Call(engine, caller): Call, Body(categories): Body<Categories>) -> Answer<Json<Categories>> {
    Ok(Json(engine.save_categories(&caller, categories).await?))
}
